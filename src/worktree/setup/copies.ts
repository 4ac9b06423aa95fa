// Finds the ignored files that the `copy` setting lists.
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { SetupError } from "../provisioner.ts";
import { lstatIfExists } from "./files.ts";
import type { SetupOptions } from "./options.ts";
import type { Trees } from "./trees.ts";

const MAX_PATHS = 1000;

/** The paths in the user's checkout that `copy` names, none inside another. */
export async function findCopies(options: SetupOptions): Promise<string[]> {
  const found = [
    ...new Set((await Promise.all(options.copy.map((entry) => expand(entry, options)))).flat()),
  ];
  if (found.length > MAX_PATHS) {
    throw new SetupError(
      `\`copy\` matches more than ${MAX_PATHS} paths; list their folders instead.`,
    );
  }
  return found.filter((file) => !found.some((other) => file.startsWith(`${other}/`))).sort();
}

async function expand(entry: string, { root, git }: SetupOptions): Promise<string[]> {
  const relative = path.relative(root, path.resolve(root, entry));
  const names = relative.toLowerCase().split("/");
  if (relative === "" || names[0] === ".." || names.includes(".git") || entry.startsWith("~/")) {
    throw new SetupError(
      `\`copy\` lists "${entry}", which is not among the repository's files; name a path inside it.`,
    );
  }
  if (existsSync(path.join(root, relative))) return [relative];

  const skipped = ["node_modules", ".venv"]
    .filter((name) => !names.includes(name))
    .map((name) => `--exclude=${name}`);
  const globs = [`:(glob)${relative}`, `:(glob)${relative}/**`];
  const matches = await git.list(["ls-files", "-z", "--others", ...skipped, "--", ...globs], {
    cwd: root,
  });
  // Git lists a nested repository with a final slash. Skip those.
  const files = matches.filter((file) => !file.endsWith("/") && existsSync(path.join(root, file)));
  if (files.length > 0) return files;
  throw new SetupError(
    `\`copy\` lists "${entry}", which is missing from ${root}; create it, or take it off the list.`,
  );
}

/** The parts of `paths` that `tree` does not track. A copy never replaces a tracked file. */
export async function untrackedParts(
  paths: string[],
  root: string,
  trees: Trees,
  tree: string,
): Promise<string[]> {
  const parts = paths.map(async (file) => {
    const tracked = await trees.at(tree, file);
    if (!tracked) return [file];
    if (tracked.type !== "tree" || !lstatIfExists(path.join(root, file))?.isDirectory()) return [];
    const inside = (await fs.readdir(path.join(root, file))).map((name) => `${file}/${name}`);
    return untrackedParts(inside, root, trees, tree);
  });
  return (await Promise.all(parts)).flat();
}
