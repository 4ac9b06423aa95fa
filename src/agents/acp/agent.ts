import path from "node:path";
import type { AgentSettings } from "../../rules/claims.ts";
import { homeOf } from "../../worktree/sandbox/paths.ts";
import type { Agent, Job, Launch } from "../agent.ts";
import type { Adapter } from "../cli/adapter.ts";
import { HOW_TO_REPORT } from "../cli/driver.ts";
import { HeadStart } from "../cli/head-start.ts";

/** The protocol has no heartbeat, so an agent may be silent for a whole tool call. */
const STALL_MS = 20 * 60_000;

export type AcpProgram = Pick<Launch, "command" | "args">;

/** An agent that speaks the Agent Client Protocol on its standard input and output. */
export function acpAgent(
  name: string,
  program: AcpProgram,
  settings: AgentSettings,
  adapters: ReadonlyMap<string, Adapter>,
): Agent {
  // `opencode acp` and `codex-acp` use the same state folders and start-up as the CLIs that they
  // are named after, so borrow those from the CLI's adapter.
  const [word = ""] = (settings.command ?? "").split(/\s/, 1);
  const cli = adapters.get(path.basename(word || program.command).replace(/\W.*/s, ""));
  const headStart = new HeadStart(cli?.headStartMs ?? 0);
  return {
    name,
    capabilities: {
      reportsCost: null,
      reportsTokens: null,
      subagents: settings.subagents ? "silent" : null,
      stallMs: STALL_MS,
    },
    howToReport: HOW_TO_REPORT,

    async work(job) {
      // Imported on demand: the ACP SDK is large, and most runs do not need it.
      const { AcpTurn } = await import("./turn.ts");
      await headStart.wait(job.signal);
      const emit: Job["emit"] = (event) => {
        headStart.releaseWaiters();
        job.emit(event);
      };
      try {
        return await new AcpTurn({ ...job, emit }, settings.model).work({
          ...program,
          env: { ...job.env, PWD: job.cwd },
          needs: { state: cli?.state(homeOf(job.env), job.env) },
        });
      } finally {
        headStart.releaseWaiters();
      }
    },
  };
}
