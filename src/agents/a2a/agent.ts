import type { AgentSettings } from "../../rules/claims.ts";
import type { Agent } from "../agent.ts";
import { addressOf } from "./address.ts";

/** A2A has no heartbeat, so a task may show no change for as long as its work takes. */
const STALL_MS = 20 * 60_000;

/**
 * Tells the agent how to report. The remote server may pass the prompt to a command or to a model,
 * so a way is offered for each.
 */
const HOW_TO_REPORT =
  "If the environment variable `PROCTOR_REPORT` is set, write the JSON object to the file that it names. " +
  'Otherwise give it as the data part of an artifact named "report", or end your final message with it in a ' +
  "fenced block whose language is `proctor-report`.";

/** An agent that runs elsewhere, and is reached over A2A. */
export function remoteAgent(name: string, settings: AgentSettings, env: NodeJS.ProcessEnv): Agent {
  const address = addressOf(name, settings, env);
  const remote = { address, repository: settings.repository, streams: true };
  return {
    name,
    capabilities: { reportsCost: null, reportsTokens: false, subagents: null, stallMs: STALL_MS },
    howToReport: HOW_TO_REPORT,

    async work(job) {
      // Imported on demand: the A2A SDK is large, and most runs do not need it.
      const { attempt } = await import("./attempt.ts");
      return attempt(remote, job);
    },
  };
}
