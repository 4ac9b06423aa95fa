// Which issues a run's work closes. All other text is made inert, so only these lines close any.
import type { StepStatus } from "./status.ts";

/**
 * A `Closes #N` line for each issue whose steps have all completed, or "" if there is none. The
 * numbers come only from the plan's `step-issue:` directives.
 */
export function closingLines(steps: Pick<StepStatus, "state" | "issues">[]): string {
  const issuesOf = (some: typeof steps) => new Set(some.flatMap(({ issues = [] }) => issues));
  const unfinished = issuesOf(steps.filter(({ state }) => state !== "completed"));
  return [...issuesOf(steps)]
    .filter((number) => !unfinished.has(number))
    .map((number) => `Closes #${number}`)
    .join("\n");
}
