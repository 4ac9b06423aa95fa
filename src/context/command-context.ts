// What every command that acts in a repository starts from: the store and that repository.

import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors.ts";
import { type Repository, withRepository } from "../git/repository.ts";
import { Store } from "../store/store.ts";
import { adoptMovedRuns } from "./moved-repository.ts";

/** The store and repository that a command acts on, and the plan named with `--run`, if any. */
export interface CommandContext {
  store: Store;
  repository: Repository;
  plan?: string;
}

/** Opens the store and the repository that `cwd` is in, for as long as `work` takes. */
export function withCommandContext<T>(
  cwd: string,
  env: NodeJS.ProcessEnv,
  work: (context: CommandContext) => Promise<T> | T,
): Promise<T> {
  return withRepository(cwd, env, async (repository) => {
    const store = new Store(env);
    try {
      await adoptMovedRuns(store, repository);
      return await work({ store, repository });
    } finally {
      store.close();
    }
  });
}

/** The path that identifies a plan, however it was typed. */
export function planPathOf({ root }: Pick<Repository, "root">, planFile: string): string {
  const typed = path.resolve(planFile);
  const file = existsSync(typed) ? realpathSync.native(typed) : typed;
  return file.startsWith(root + path.sep) ? path.relative(root, file) : file;
}

/** Opens the checkout that a run was started in, for a front end that is not inside it. */
export async function withCheckout<T>(
  root: string,
  work: (repository: Repository) => Promise<T>,
): Promise<T> {
  if (!existsSync(root)) throw new UserError(`The checkout ${root} is no longer there.`);
  return withRepository(root, process.env, work);
}
