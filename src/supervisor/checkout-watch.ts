import { fstatSync, lstatSync, type Stats } from "node:fs";
import path from "node:path";
import type { Repository } from "../git/repository.ts";
import { few } from "../text/clip.ts";

/** The files in the user's checkout that differ from its HEAD, each with a stamp that changes when it does. */
export type Dirt = Map<string, string>;

/**
 * Leaves out the plan and `proctor.toml`, which the run reads from the checkout, and a file that proctor's own output
 * has been sent to.
 */
export async function dirtIn({ git, root }: Repository, planPath: string): Promise<Dirt> {
  const read = [planPath, "proctor.toml"].filter((file) => !path.isAbsolute(file));
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  const entries = await git.list([...args, "--", ...read.map((file) => `:(exclude,literal)${file}`)]);
  const outputs = [1, 2].map((fd) => fstatSync(fd));
  const dirt: Dirt = new Map();
  for (const file of entries.map((entry) => entry.slice(3))) {
    const stats = statsOf(path.join(root, file));
    if (outputs.some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino)) continue;
    dirt.set(file, `${stats?.size} ${stats?.mtimeMs}`);
  }
  return dirt;
}

function statsOf(file: string): Stats | null {
  try {
    return lstatSync(file);
  } catch {
    return null; // It was deleted, or a file has taken its folder's place.
  }
}

export function uncommittedWarning(dirt: Dirt): string[] {
  if (dirt.size === 0) return [];
  return [`The run will not see your uncommitted changes to ${few([...dirt.keys()]).join(", ")}.`];
}

export function strayEditWarning(before: Dirt, after: Dirt): string[] {
  const files = [...new Set([...before.keys(), ...after.keys()])].filter(
    (file) => before.get(file) !== after.get(file),
  );
  if (files.length === 0) return [];
  const advice = "If that was not you, an agent wrote outside its worktree, which --sandbox prevents.";
  return [`Your checkout changed while the run was up: ${few(files, 10).join(", ")}. ${advice}`];
}
