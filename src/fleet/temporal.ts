// Loads the optional @proctor/temporal package, and prepares its settings.
import { codeOf, UserError } from "../errors.ts";
import { oneLine } from "../text/clip.ts";

type Temporal = typeof import("@proctor/temporal");

export async function loadTemporal(): Promise<Temporal> {
  try {
    return await import("@proctor/temporal");
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new UserError(
      "This needs the optional package @proctor/temporal. In a clone of proctor, run:\n" +
        "  npm ci && npm install --global ./$(npm pack --silent --workspace packages/temporal)\n" +
        "If proctor is a dependency of a project, install that tarball there instead.",
      { cause: error },
    );
  }
}

/** The settings for a Temporal server. `say` is told when it becomes unreachable, and is back. */
export function serverAt(
  address: string,
  env: NodeJS.ProcessEnv,
  say: (text: string) => void,
  namespace?: string,
) {
  return {
    address,
    namespace,
    env: env as Record<string, string>,
    onOutage: (cause: string | null) =>
      say(
        cause === null
          ? `Temporal at ${address} is back.`
          : `Temporal at ${address} cannot be reached, so this waits for it (${oneLine(cause, 160)}).`,
      ),
  };
}

/** Removes Temporal's credentials, with which an agent or a check could take or answer jobs. */
export function withoutTemporalSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("TEMPORAL_")));
}
