// Calls the speaker or the reviewer until one deal, or one deal review, can go no further.
import { setImmediate } from "node:timers/promises";
import type { HostLink } from "../away/link.ts";
import { BOUNDS } from "../bounds.ts";
import { messageOf } from "../errors.ts";
import { DealReviewRun } from "../host/reviews.ts";
import { TurnRun } from "../host/turns.ts";
import type { AgentFailure, Intent } from "../model.ts";
import type { Reviewer, ReviewTools, Speaker } from "../ports.ts";
import type { Note } from "../schemas.ts";
import type { Database } from "../store/database.ts";
import { clearFailure, recordFailure } from "../store/failures.ts";
import { withDeadline } from "./deadline.ts";
import type { RunEvent } from "./options.ts";

export interface AgentContext {
  db: Database;
  speaker: Speaker;
  reviewer: Reviewer<Note>;
  executor: string;
  links: HostLink[];
  deadlineMs: number;
  signal: AbortSignal;
  unavailable: AbortSignal | undefined;
  emit(event: RunEvent): void;
}

export async function bargain(agent: AgentContext, deal: string): Promise<void> {
  while (!agent.signal.aborted) {
    const run = TurnRun.begin(agent.db, deal, agent.executor);
    if (!run) return;
    const { principal, counterpart } = run.context;
    const result = await attempt(agent, run, (signal) => agent.speaker(run.context, signal));
    if (agent.signal.aborted) return noteIfUnavailable(agent, run.intent, "speaker");
    if ("output" in result) agent.db.write(() => clearFailure(agent.db, run.intent, "speaker"));
    const outcome =
      "fault" in result
        ? run.fail(`The speaker failed. ${result.fault}`)
        : run.finish(result.output);
    agent.emit({ type: "turn", deal, principal, counterpart: counterpart.principal, ...outcome });
    // Yield to the event loop, so that a synchronous speaker cannot starve signals and other deals.
    await setImmediate();
  }
}

/**
 * Runs an intent's deal review, with retries. Returns false if every try was refused, in which case
 * the deals held for unread input stay held.
 */
export async function review(
  agent: AgentContext,
  { id, principal, name }: Intent,
): Promise<boolean> {
  let cause: string | null = null;
  for (let tries = 0; tries < BOUNDS.refusals; tries++) {
    const run = DealReviewRun.begin(agent.db, id, agent.executor, cause);
    if (!run) return true;
    const result = await attempt(agent, run, (signal) =>
      agent.reviewer(run.context, toolsOf(agent, id, run, signal), signal),
    );
    if (agent.signal.aborted) {
      noteIfUnavailable(agent, id, "reviewer");
      return true;
    }
    const outcome = "fault" in result ? run.fail(result.fault) : run.finish(result.output);
    agent.emit({ type: "review", principal, intent: name, ...outcome });
    if (outcome.outcome !== "refused") return true;
    cause = outcome.cause;
  }
  agent.db.write(() => recordFailure(agent.db, id, "reviewer", cause ?? ""));
  return false;
}

function noteIfUnavailable(
  { db, unavailable }: AgentContext,
  intent: string,
  role: AgentFailure["role"],
): void {
  if (unavailable?.aborted)
    db.write(() => recordFailure(db, intent, role, messageOf(unavailable.reason)));
}

function toolsOf(
  { links }: AgentContext,
  intent: string,
  run: DealReviewRun,
  signal: AbortSignal,
): ReviewTools {
  return {
    async search(queries) {
      const elsewhere = await Promise.all(
        links.map((link) => link.search(intent, queries, signal)),
      );
      signal.throwIfAborted();
      return run.search(queries, elsewhere);
    },
    brief(update) {
      signal.throwIfAborted();
      run.brief(update);
    },
  };
}

function attempt(
  { deadlineMs, signal }: AgentContext,
  run: TurnRun | DealReviewRun,
  work: (signal: AbortSignal) => unknown,
) {
  return withDeadline(work, { deadlineMs, signal, isCurrent: () => run.isCurrent() }).then(
    (output) => ({ output }),
    (error) => ({ fault: messageOf(error) }),
  );
}
