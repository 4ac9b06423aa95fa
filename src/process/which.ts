import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";

/** The full path of the program `name`, looked up as a shell would, or null. */
export function which(name: string, env: NodeJS.ProcessEnv): string | null {
  const folders = name.includes("/")
    ? ["."]
    : (env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return folders.map((folder) => path.resolve(folder, name)).find(isProgram) ?? null;
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false; // The file is missing, or is not executable.
  }
}
