// The account of a run's work, with which every report opens: what changed and why, what people
// decided, and what is not proved.
import {
  type ChangedFile,
  type Footprint,
  footprintBetween,
  footprintsOf,
} from "../git/footprint.ts";
import type { Repository } from "../git/repository.ts";
import { proofStateOf } from "../rules/proof-summary.ts";
import { describeEdits } from "../rules/review.ts";
import {
  changedSomething,
  type Landing,
  type Note,
  type RunState,
  recordOf,
  type StepRecord,
} from "../rules/state.ts";
import type { RunStatus, StepStatus } from "../rules/status.ts";

export interface Account {
  /** The whole branch against its base. Null if git could not measure it. */
  total: Footprint | null;
  /** The steps that have landed, in the order in which they first did. */
  changes: StepChange[];
  decisions: Decision[];
  /** The landed steps that are unproved or doubted. */
  unsettled: UnsettledStep[];
}

export interface StepChange {
  step: string;
  title: string;
  /** What the agent said of each landing. Proctor has not verified it. */
  claims: string[];
  /** All of the step's landings together. Null if git could not measure one of them. */
  footprint: Footprint | null;
}

export interface Decision {
  kind: Note["kind"] | "approval" | "skip" | "cancellation";
  /** Null for a correction to all steps. */
  step: string | null;
  /** The person's words, or what they approved. */
  text: string;
  /** The agent's question, for an answer. */
  question?: string;
}

export interface UnsettledStep
  extends Pick<StepStatus, "proof" | "proofPending" | "proofNote" | "doubts"> {
  step: string;
  title: string;
  /** Why its agent says that no test can prove it. */
  claim: string | null;
}

export function accountOf(repository: Repository, state: RunState, status: RunStatus): Account {
  return {
    total: footprintBetween(repository, state.base, state.tip),
    changes: changesIn(repository, state),
    decisions: decisionsIn(state),
    unsettled: status.steps.flatMap((step) => {
      const { id, title, proof, proofPending, proofNote, doubts, broken } = step;
      if (proof === null || (proofStateOf(step) === "proved" && doubts.length === 0)) return [];
      const { landing } = recordOf(state, id);
      const claim = (landing && reportOf(state, landing)?.unprovable) ?? null;
      return { step: id, title, proof, proofPending, proofNote, doubts, broken, claim };
    }),
  };
}

function reportOf(state: RunState, { step, attempt }: Landing) {
  return recordOf(state, step).attempts[attempt - 1]?.report;
}

/** Once a merged plan has gone on, only its new work counts, as in the total and in `diff`. */
function changesIn(repository: Repository, state: RunState): StepChange[] {
  const unmerged = state.landings.filter(({ merged }) => !merged);
  const landings = unmerged.length > 0 ? unmerged : state.landings;
  const commits = landings.filter(changedSomething).map(({ commit }) => commit);
  const footprints = footprintsOf(repository, commits);
  const changes = new Map<string, StepChange>();
  for (const landing of landings) {
    const { step, title, commit } = landing;
    const { claims = [], footprint: before = [] } = changes.get(step) ?? {};
    const { summary, commit_message, no_change } = reportOf(state, landing) ?? {};
    const claim = summary ?? commit_message ?? no_change;
    const own = changedSomething(landing) ? footprints.get(commit) : [];
    changes.set(step, {
      step,
      title,
      claims: claim && !claims.includes(claim) ? [...claims, claim] : claims,
      footprint: before && own ? combined(before, own) : null,
    });
  }
  return [...changes.values()];
}

/** The footprint of one landing followed by another. Their lines are added up. */
function combined(first: Footprint, second: Footprint): Footprint {
  const files = new Map(first.map((file) => [file.path, file]));
  for (const file of second) {
    const earlier = files.get(file.path);
    if (!earlier) files.set(file.path, file);
    else if (earlier.status === "added" && file.status === "deleted") files.delete(file.path);
    else
      files.set(file.path, {
        path: file.path,
        from: earlier.from,
        status: statusAfter(earlier, file),
        linesAdded: earlier.linesAdded + file.linesAdded,
        linesDeleted: earlier.linesDeleted + file.linesDeleted,
      });
  }
  return [...files.values()];
}

function statusAfter(earlier: ChangedFile, later: ChangedFile): ChangedFile["status"] {
  if (later.status === "deleted") return "deleted";
  return earlier.status === "deleted" ? "changed" : earlier.status;
}

function decisionsIn(state: RunState): Decision[] {
  const approval = (step: string, text: string): Decision => ({ kind: "approval", step, text });
  return [
    ...state.corrections.map((text): Decision => ({ kind: "correction", step: null, text })),
    ...[...state.records].flatMap(([step, record]): Decision[] => [
      ...approvalsIn(record).map((text) => approval(step, text)),
      ...record.notes.map((note) => ({ ...note, step })),
      ...(record.outcome?.state === "skipped" ? [{ kind: "skip" as const, step, text: "" }] : []),
      ...(record.outcome?.state === "canceled"
        ? [{ kind: "cancellation" as const, step, text: "" }]
        : []),
    ]),
    ...state.edits
      .filter(({ approved }) => approved)
      .map(({ landing, path }) => approval(landing.step, `its edit: ${describeEdits([path])}`)),
    ...state.landings
      .filter(({ proofReview }) => proofReview === "approved")
      .map(({ step }) => approval(step, "its landing, though unproved or doubted")),
  ];
}

function approvalsIn({ approved, attempts }: StepRecord): string[] {
  return [
    ...(approved ? ["its start"] : []),
    ...(attempts.some((each) => each.testEditsApproved) ? ["its change to existing tests"] : []),
    ...(attempts.some((each) => each.credentialsApproved) ? ["what looks like a credential"] : []),
  ];
}
