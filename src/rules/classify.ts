import type { AgentFailure, Report } from "./claims.ts";
import type { Refusal } from "./facts.ts";

/**
 * What happens to an attempt once its agent has ended. At best, the work goes on to be verified.
 */
export type Classification =
  | { next: "verify" }
  | { next: "ask"; question: string }
  | { next: "refuse"; refusal: Refusal }
  /** The agent could not work, through no fault of the step, so no attempt is spent. */
  | { next: "unavailable"; failure: AgentFailure };

/** Whether the agent failed through no fault of the step: a usage limit or a bad key, say. */
export function isUnavailable(failure: AgentFailure | null): boolean {
  return ["usage-limit", "overloaded", "bad-key", "unusable"].includes(failure?.kind ?? "");
}

export function classify(
  failure: AgentFailure | null,
  report: Report,
  changed: boolean,
): Classification {
  const refuse = (kind: Refusal["kind"], reason: string): Classification => ({
    next: "refuse",
    refusal: { kind, reason, detail: "" },
  });
  if (failure && isUnavailable(failure)) return { next: "unavailable", failure };
  if (report.blocked)
    return refuse("blocked", `The agent says that it is blocked: ${report.blocked}`);
  if (failure) return refuse("agent", failure.message);
  if (report.question) return { next: "ask", question: report.question };
  if (!changed && !report.no_change) {
    const unread = report.unreadable ? ` Its report ${report.unreadable}` : "";
    return refuse("empty", `The agent changed nothing, and gave no reason.${unread}`);
  }
  return { next: "verify" };
}
