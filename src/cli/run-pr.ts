// What `--pr` adds before and after a run.
import type { Scope } from "../control/select.ts";
import { UserError } from "../errors.ts";
import type { RunReport } from "../queries/report.ts";
import { printable } from "../text/printable.ts";
import { interruptible } from "./interrupt.ts";
import { findDestination, publish } from "./pull-request.ts";

export async function preparePullRequest({ repository }: Scope, base: string | undefined, out: NodeJS.WriteStream) {
  const { env } = process;
  const destination = await interruptible((signal) => findDestination({ repository, env, signal }, base));
  if (destination.warning) out.write(printable(`! ${destination.warning}\n`));
  // These were given for the pull request, and would let an agent push or merge.
  const { GH_TOKEN, GH_ENTERPRISE_TOKEN, ...agentsEnv } = env;

  return {
    agentsEnv,
    async publish(report: RunReport): Promise<{ url: string | null; failed: boolean }> {
      try {
        const { url, says } =
          report.state === "interrupted"
            ? { url: null, says: "The run was interrupted, so nothing was pushed." }
            : await interruptible((signal) => publish({ repository, env, signal }, destination, report));
        out.write(printable(`\n${says}\n`));
        return { url, failed: false };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        console.error(printable(`\n${error.message}`));
        return { url: null, failed: true };
      }
    },
  };
}
