// The documents that planning tools write beside a plan, and that its steps refer to.
import { readdirSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../git/repository.ts";

const DOCUMENT =
  /^((spec|design|requirements|bugfix|proposal|plan|research|data-model|quickstart|prd)\.md|contracts|specs)$/i;

/** Each by its path in a worktree of `commit`, or by its full path if it was never committed. */
export async function siblingsOf(
  { root, objects }: Repository,
  planPath: string,
  commit: string,
): Promise<string[]> {
  const folder = path.dirname(planPath);
  const names = readdirSync(path.resolve(root, folder)).filter(
    (name) => DOCUMENT.test(name) && name !== path.basename(planPath),
  );
  return Promise.all(
    names.sort().map(async (name) => {
      const file = path.join(folder, name);
      return !path.isAbsolute(file) && (await objects.info(`${commit}:${file}`))
        ? file
        : path.resolve(root, file);
    }),
  );
}
