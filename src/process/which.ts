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
    // Most folders lack the program, and an exception for each would cost more than a quick check.
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false; // The file is not executable, or its folder may not be entered.
  }
}
