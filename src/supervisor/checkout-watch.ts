import { lstatSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../git/repository.ts";
import { few } from "../text/clip.ts";

/** The files in the user's checkout that differ from its HEAD, each with a stamp that changes when it does. */
export type Dirt = Map<string, string>;

/** `planPath` is left out, since the run reads the plan from the checkout and welcomes edits to it. */
export async function dirtIn({ git, root }: Repository, planPath: string): Promise<Dirt> {
  const entries = await git.list(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"]);
  const files = entries.map((entry) => entry.slice(3)).filter((file) => file !== planPath && file !== "proctor.toml");
  return new Map(
    files.map((file) => {
      const stats = lstatSync(path.join(root, file), { throwIfNoEntry: false });
      return [file, `${stats?.size} ${stats?.mtimeMs}`];
    }),
  );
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
