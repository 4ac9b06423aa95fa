import type { Recorded, RunFact } from "../facts.ts";
import { withFollowUps } from "../follow-ups.ts";
import { landingId, type RunState, recordOf } from "../state.ts";
import { recordUsage, spendOf, UNKNOWN } from "./spend.ts";
import { correctWork, discardWork, resetAttempts, stopStep, update } from "./transitions.ts";

export function applyRunFact(state: RunState, fact: Recorded<RunFact>): void {
  switch (fact.type) {
    case "run.started":
      state.epoch++;
      if (state.supervisor) state.crashesSinceLanding++;
      state.swept = null;
      state.supervisor = fact.holder;
      state.options = fact.terms;
      state.ending = null;
      state.canceled = false;
      state.warnings = [];
      state.verifyOnly = fact.verifyOnly ?? false;
      if (state.verifyOnly) break;
      for (const record of state.records.values()) {
        record.used = 0;
        if (record.outcome?.state === "failed" || record.outcome?.state === "canceled")
          resetAttempts(record);
      }
      break;
    case "run.swept":
      state.swept = { tip: fact.tip, checks: fact.checks };
      break;
    case "run.merging":
      state.merging = { into: fact.into, tip: fact.tip, commit: fact.commit, checks: fact.checks };
      break;
    case "run.ended":
      state.supervisor = null;
      state.ending = fact.ending;
      break;
    case "run.noted":
      if (fact.withdraws) state.warnings = state.warnings.filter((one) => one !== fact.withdraws);
      if (fact.warning) state.warnings.push(fact.text);
      break;
    case "clock.jumped":
      state.updatedAt += fact.ms;
      break;
    case "run.rested":
      break;
    case "run.told":
      state.corrections.push(fact.text);
      for (const record of state.records.values()) {
        if (record.waiting?.for === "test-change") state.ending = null;
        correctWork(record, fact);
      }
      break;
    case "run.canceled":
      state.canceled = true;
      for (const record of state.records.values()) {
        if (!record.open && !record.waiting) continue;
        stopStep(
          record,
          { state: "canceled", reason: "The run was canceled." },
          "the run was canceled",
          fact.at,
        );
      }
      break;
    case "run.extended":
      state.followUps.push(...fact.steps);
      state.plan = withFollowUps(state.filePlan, state.followUps);
      state.ending = null;
      for (const { id, reviewerCheck } of fact.steps)
        if (reviewerCheck) recordOf(state, id).reviewerChecks = [reviewerCheck];
      break;
    case "run.spent": {
      const [own, part] = [spendOf(state, fact.agent), { ...UNKNOWN, ms: 0 }];
      for (const spend of [state.spend, own, part]) recordUsage(spend, fact.before, fact.usage);
      own.ms += fact.ms;
      state.otherSpend.push({ ...part, at: fact.at });
      break;
    }
    case "branch.reviewed": {
      const { tip, reviewer, findings, summary } = fact;
      state.branchReviews.push({ tip, reviewer, findings, summary, dropped: [] });
      break;
    }
    case "finding.dropped":
      state.branchReviews.find(({ tip }) => tip === fact.tip)?.dropped.push(fact.index);
      break;
    case "plan.changed":
      for (const record of fact.reworded.map((id) => recordOf(state, id))) {
        update(record, { used: 0, reopened: false, owes: [], reviewerChecks: [] });
        stopStep(record, null, "the step was reworded", fact.at);
      }
      for (const record of fact.withdrawn.map((id) => recordOf(state, id))) {
        record.reopened = false;
        stopStep(record, record.outcome, "the step was removed from the plan, or ticked", fact.at);
      }
      // Discard only work that could still land. Any later attempt is given the new text anyway.
      for (const record of (fact.newBackground ?? []).map((id) => recordOf(state, id))) {
        if (record.open || record.waiting?.for === "test-change")
          discardWork(record, "the plan's background was edited", fact.at);
      }
      break;
    case "branch.moving":
      state.plannedMove = { from: fact.from, to: fact.to, facts: fact.facts };
      break;
    case "branch.moved":
      moveBranch(state, fact);
      break;
    default:
      fact satisfies never;
  }
}

function moveBranch(state: RunState, fact: Extract<RunFact, { type: "branch.moved" }>): void {
  state.base = fact.base;
  state.baseBranch = fact.baseBranch ?? state.baseBranch;
  state.tip = fact.tip;
  state.plannedMove = null;
  state.ending = null;
  const lost = new Set(
    state.landings.filter(({ commit, merged }) => !merged && fact.rewritten[commit] === null),
  );
  state.landings = state.landings.filter((landing) => !lost.has(landing));
  for (const landing of state.landings) {
    if (fact.merged) landing.merged = true;
    if (landing.merged) continue;
    const commit = fact.rewritten[landing.commit] ?? landing.commit;
    const parent =
      landing.parent === landing.commit
        ? commit
        : (fact.rewritten[landing.parent] ?? landing.parent);
    update(landing, { commit, parent });
    if (commit !== parent) landing.results = fact.results?.[commit] ?? landing.results;
  }
  const lostIds = new Set([...lost].map(landingId));
  state.agentNotes = state.agentNotes.filter((notes) => !lostIds.has(landingId(notes)));
  for (const landing of lost) state.pendingProofs.delete(landing);
  for (const { step } of lost) {
    const record = recordOf(state, step);
    if (record.outcome?.state === "completed") record.outcome = null;
    record.landing = state.landings.findLast((landing) => landing.step === step) ?? null;
  }
  if (lost.size > 0) state.owedTests = state.landings.at(-1)?.owedTests ?? [];

  // When a person changes a test, their version becomes the original, so older edits are forgotten.
  const byPeople = new Set(fact.changedFiles);
  state.edits = state.edits.filter((edit) => !lost.has(edit.landing));
  state.edits = state.edits.filter((edit) => edit.status === "review" || !byPeople.has(edit.path));
}
