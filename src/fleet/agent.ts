import type { Agent } from "../agents/agent.ts";

/** The agent name used when a run names none. Each worker then uses whichever agent it has. */
export const ANY_AGENT = "worker";
/** A placeholder in the prompt, which the worker replaces with its own agent's instruction. */
export const HOW_TO_REPORT = "[The worker says here where its agent is to put the report.]";

/** The supervisor's stand-in for an agent that only workers can run. */
export function workersAgent(name: string): Agent {
  return {
    name,
    capabilities: { reportsCost: null, reportsTokens: null, subagents: null, stallMs: Infinity },
    howToReport: HOW_TO_REPORT,
    work: () => Promise.reject(new Error(`Only a worker can run ${name}.`)),
  };
}
