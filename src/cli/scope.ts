import type { Scope } from "../control/select.ts";
import { openRepository } from "../git/repository.ts";
import { Store } from "../store/store.ts";

/** Opens the store and the repository that this folder is in, for the length of one command. */
export async function inScope<T>(plan: string | undefined, command: (scope: Scope) => Promise<T> | T): Promise<T> {
  const repository = await openRepository(process.cwd(), process.env);
  const store = new Store(process.env);
  try {
    return await command({ store, repository, plan });
  } finally {
    repository.objects.close();
    store.close();
  }
}
