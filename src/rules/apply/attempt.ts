import type { AttemptFact, Recorded } from "../facts.ts";
import { type Attempt, type RunState, recordOf, type StepRecord } from "../state.ts";
import type { ProofResult } from "../verification.ts";
import { recordUsage, spendOf, UNKNOWN } from "./spend.ts";
import { closeAttempt, update } from "./transitions.ts";

export function applyAttemptFact(state: RunState, fact: Recorded<AttemptFact>): void {
  const record = recordOf(state, fact.step);
  if (fact.type === "attempt.started") {
    beginAttempt(state, fact);
    return;
  }
  const attempt = record.attempts[fact.attempt - 1];
  if (!attempt) return;

  switch (fact.type) {
    case "attempt.active":
      attempt.active = true;
      break;
    case "attempt.spent": {
      const slot = fact.reviewer ? "reviewUsage" : "usage";
      for (const spend of [state.spend, spendOf(state, fact.reviewer ?? attempt.agent)]) {
        recordUsage(spend, attempt[slot], fact.usage);
      }
      attempt[slot] = fact.usage;
      attempt.spentAt = fact.at;
      if (fact.reviewer) spendOf(state, fact.reviewer).ms += fact.ms ?? 0;
      break;
    }
    case "attempt.returned":
      update(attempt, {
        work: fact.work,
        report: fact.report,
        proposed: fact.proposed,
        returnedAt: fact.at,
      });
      attempt.ignored = fact.ignored ?? [];
      if (fact.diskWasFull) attempt.diskWasFull = true;
      if (fact.models) attempt.models = fact.models;
      if (fact.workerLost) attempt.workerLost = true;
      countTime(state, attempt);
      if (fact.work && [record.open, record.keeping].includes(attempt)) record.carry = fact.work;
      if (record.keeping === attempt) record.keeping = null;
      break;
    case "attempt.hooked":
      update(attempt, { work: fact.work, hookedMessage: fact.message });
      record.carry = fact.work;
      break;
    case "attempt.reviewed":
      attempt.reviewed = true;
      break;
    case "attempt.asked":
      closeAttempt(record, { as: "asked", question: fact.question }, fact.at);
      record.waiting = { for: "answer", question: fact.question };
      break;
    case "attempt.dropped":
      if (attempt.returnedAt === null && !attempt.byPerson) countTime(state, attempt);
      closeAttempt(record, { as: "dropped", why: fact.why }, fact.at);
      break;
    case "attempt.refused":
      closeAttempt(record, { as: "refused", refusal: fact.refusal }, fact.at);
      if (!attempt.fannedOut && !attempt.byPerson && !fact.free) record.used++;
      if (fact.refusal.collided && !attempt.byPerson) record.collisions.push(fact.refusal.collided);
      if (fact.refusal.check)
        record.reviewerChecks = [...new Set([...record.reviewerChecks, fact.refusal.check])];
      record.refusal = fact.refusal;
      record.carry = fact.refusal.remainder ?? record.carry;
      if (fact.last) record.outcome = { state: "failed", reason: fact.refusal.reason };
      break;
    case "attempt.refunded":
      refund(record, attempt);
      break;
    case "attempt.held":
      closeAttempt(record, { as: "held", refusal: fact.refusal }, fact.at);
      record.refusal = fact.refusal;
      record.carry = fact.refusal.remainder ?? record.carry;
      record.waiting = { for: "test-change", attempt, refusal: fact.refusal, shown: false };
      break;
    case "attempt.verified":
      attempt.verification = fact.verification;
      break;
    case "attempt.landed":
      land(state, record, attempt, fact.at);
      break;
    case "attempt.tested":
      recordProof(state, attempt, fact);
      break;
    default:
      fact satisfies never;
  }
}

/** Charges an agent by the run's own clock, which stops while the run is down or suspended. */
function countTime(state: RunState, attempt: Attempt): void {
  spendOf(state, attempt.agent).ms += state.spend.ms - attempt.countedToMs;
  attempt.countedToMs = state.spend.ms;
}

/**
 * The only place where a step becomes `completed`, and it takes a stored verification to get here.
 */
function land(state: RunState, record: StepRecord, attempt: Attempt, at: number): void {
  if (!attempt.verification)
    throw new Error(`${attempt.step} cannot land: it has not been verified.`);
  const landing = { ...attempt.verification, step: attempt.step, attempt: attempt.number };
  state.tip = landing.commit;
  state.plannedMove = null;
  state.crashesSinceLanding = 0;
  state.owedTests = landing.owedTests;
  state.landings.push(landing);
  if (landing.proofPending) state.pendingProofs.add(landing);
  for (const edit of landing.edits) {
    state.edits.push({
      ...edit,
      id: `${attempt.serial}:${edit.path}`,
      landing,
      shown: false,
      approved: false,
    });
  }
  record.landing = landing;
  if (attempt.report.notes)
    state.agentNotes.push({
      step: attempt.step,
      attempt: attempt.number,
      text: attempt.report.notes,
    });

  // After a crash, a landing may be found only once a correction has closed its attempt. The commit
  // is then on the branch, but the step has to run again.
  if (record.open !== attempt) return;
  closeAttempt(record, { as: "landed" }, at);
  if (!attempt.byPerson) record.used++;
  record.takeover = null;
  update(record, { outcome: { state: "completed", reason: null }, reopened: false });
  update(record, { owes: [], refusal: null, carry: null, collisions: [] });
}

/** Turns a refused attempt into one that was set aside, and undoes what the refusal caused. */
function refund(record: StepRecord, attempt: Attempt): void {
  if (attempt.end?.as !== "refused") return;
  const { refusal } = attempt.end;
  attempt.end = { as: "dropped", why: refusal.reason };
  record.used = Math.max(0, record.used - 1);
  if (record.refusal !== refusal) return;
  if (record.outcome?.state === "failed") record.outcome = null;
  // The next prompt says why the step's last real try was refused.
  const before = record.attempts.findLast(({ end }) => end && end.as !== "dropped")?.end;
  record.refusal = before && "refusal" in before ? before.refusal : null;
}

function recordProof(state: RunState, attempt: Attempt, result: ProofResult): void {
  const { proof, proofNote, doubts = [] } = result;
  for (const landing of state.pendingProofs) {
    if (landing.step !== attempt.step || landing.attempt !== attempt.number) continue;
    const found = {
      proof,
      proofNote,
      proofPending: undefined,
      doubts: [...(landing.doubts ?? []), ...doubts],
    };
    update(landing, found);
    attempt.verification &&= { ...attempt.verification, ...found };
    state.pendingProofs.delete(landing);
    return;
  }
}

type Start = Omit<Recorded<Extract<AttemptFact, { type: "attempt.started" }>>, "type">;

export function beginAttempt(state: RunState, fact: Start): Attempt {
  const record = recordOf(state, fact.step);
  const attempt = newAttempt(state, fact);
  record.open = attempt;
  record.keeping = null;
  record.attempts.push(attempt);
  state.attempts.push(attempt);
  return attempt;
}

function newAttempt(state: RunState, fact: Start): Attempt {
  return {
    step: fact.step,
    number: fact.attempt,
    serial: state.attempts.length + 1,
    landingsBefore: state.landings.length,
    agent: fact.agent,
    base: fact.base,
    startedAt: fact.at,
    countedToMs: state.spend.ms,
    returnedAt: null,
    endedAt: null,
    active: false,
    fannedOut: fact.fannedOut ?? false,
    usage: UNKNOWN,
    reviewUsage: UNKNOWN,
    report: {},
    work: null,
    ignored: [],
    proposed: false,
    reviewed: false,
    testEditsApproved: false,
    verification: null,
    end: null,
  };
}
