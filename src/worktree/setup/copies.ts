// Finds the ignored files that the `copy` and `hidden` settings list.
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { SetupError } from "../provisioner.ts";
import { lstatIfExists } from "./files.ts";
import type { SetupOptions } from "./options.ts";
import type { Trees } from "./trees.ts";

const MAX_PATHS = 1000;

type UserCheckout = Pick<SetupOptions, "root" | "git">;

/** The paths in the user's checkout that `copy` names, none inside another. */
export async function findCopies(options: SetupOptions): Promise<string[]> {
  const { found, missing } = await findListed("copy", options.copy, options);
  if (missing.length === 0) return found;
  throw new SetupError(
    `\`copy\` lists "${missing[0]}", which is missing from ${options.root}; create it, or take it off the list.`,
  );
}

/**
 * The paths that a setting's `entries` name, none inside another, and the entries that name none.
 */
export async function findListed(
  setting: string,
  entries: string[],
  checkout: UserCheckout,
): Promise<{ found: string[]; missing: string[] }> {
  const matches = await Promise.all(
    entries.map(async (entry) => expand(relativeEntry(setting, entry, checkout.root), checkout)),
  );
  const all = [...new Set(matches.flat())];
  if (all.length > MAX_PATHS) {
    throw new SetupError(
      `\`${setting}\` matches more than ${MAX_PATHS} paths; list their folders instead.`,
    );
  }
  return {
    found: all.filter((file) => !all.some((other) => file.startsWith(`${other}/`))).sort(),
    missing: entries.filter((_, index) => matches[index]?.length === 0),
  };
}

/** A setting's entry as a path or glob from `root`. Throws if it leads outside the checkout. */
export function relativeEntry(setting: string, entry: string, root: string): string {
  const relative = path.relative(root, path.resolve(root, entry));
  const names = relative.toLowerCase().split("/");
  if (relative === "" || names[0] === ".." || names.includes(".git") || entry.startsWith("~/")) {
    throw new SetupError(
      `\`${setting}\` lists "${entry}", which is not among the repository's files; name a path inside it.`,
    );
  }
  return relative;
}

async function expand(relative: string, { root, git }: UserCheckout): Promise<string[]> {
  if (existsSync(path.join(root, relative))) return [relative];

  const names = relative.toLowerCase().split("/");
  const skipped = ["node_modules", ".venv"]
    .filter((name) => !names.includes(name))
    .map((name) => `--exclude=${name}`);
  const globs = [`:(glob)${relative}`, `:(glob)${relative}/**`];
  const matches = await git.list(["ls-files", "-z", "--others", ...skipped, "--", ...globs], {
    cwd: root,
  });
  // Git lists a nested repository with a final slash. Skip those.
  return matches.filter((file) => !file.endsWith("/") && existsSync(path.join(root, file)));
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
