// Reads a folder of Backlog.md's task files as one plan.
import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors.ts";
import { count } from "../text/clip.ts";
import { readTextFile } from "../text/read.ts";
import { backlog, planOfTasks, readTask } from "./dialects/backlog.ts";
import type { DraftPlan } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { Problems } from "./problems.ts";

export function isFolder(file: string): boolean {
  return existsSync(file) && statSync(file).isDirectory();
}

/** The files that hold a plan. `backlog/` stands for its `tasks/`. */
export function filesOf(plan: string): string[] {
  if (!isFolder(plan)) return [plan];
  const folder = [path.join(plan, "tasks")].find(isFolder) ?? plan;
  const { compare } = new Intl.Collator("en", { numeric: true });
  return readdirSync(folder)
    .filter((name) => /^[^.].*\.md$/i.test(name) && name.toLowerCase() !== "readme.md")
    .sort(compare)
    .map((name) => path.join(folder, name));
}

/** The folder's tasks, and the warnings about its single files. */
export function readFolder(
  folder: string,
  shownAs: string,
  problems: Problems,
): { draft: DraftPlan; warnings: string[] } {
  const files = filesOf(folder);
  const bytes = files.reduce(
    (sum, file) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
  if (bytes > LIMITS.bytes || files.length > LIMITS.steps)
    throw new UserError(
      `${shownAs} is over the limit of ${LIMITS.bytes / 2 ** 20} MB or ${count(LIMITS.steps, "file")}; archive some tasks.`,
    );
  const warnings: string[] = [];
  const tasks = files.flatMap((file) => {
    const name = path.join(shownAs, path.relative(folder, file));
    const text = readTextFile(file, LIMITS.bytes, name);
    const own = new Problems(name);
    const found = backlog.recognises(text) ? readTask(text, own) : [];
    if (found.length === 0) own.warn(1, "this is not a Backlog.md task, so it is left out");
    warnings.push(...own.finish());
    return found;
  });
  if (tasks.length === 0)
    throw new UserError(
      `${shownAs} is not a file, and holds no Backlog.md tasks; name the plan's file.`,
    );
  return { draft: planOfTasks(tasks, problems), warnings };
}
