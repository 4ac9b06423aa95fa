import type { Agent } from "../agents/agent.ts";

/** The agent of a run that names none: whichever a worker has. */
export const ANY_AGENT = "worker";
/** Only the worker knows its agent, so it replaces this line of the prompt. */
export const HOW_TO_REPORT = "[The worker says here where its agent is to put the report.]";

/** All that a supervisor knows of an agent that workers run. */
export function workersAgent(name: string): Agent {
  return {
    name,
    capabilities: { reportsCost: null, reportsTokens: null, subagents: null, stallMs: Infinity },
    howToReport: HOW_TO_REPORT,
    work: () => Promise.reject(new Error(`Only a worker can run ${name}.`)),
  };
}
