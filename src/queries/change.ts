// A run's whole change for a person to read: its files, each landing's files, and what proctor has
// noted about their lines. The lines themselves are read a file at a time, by file-diff.ts.
import { UserError } from "../errors.ts";
import {
  type ChangedFile,
  type Footprint,
  footprintBetween,
  footprintsOf,
} from "../git/footprint.ts";
import { commitsBetween, type Repository } from "../git/repository.ts";
import { changesBetween } from "../git/trees.ts";
import type { ProofStatus } from "../rules/proof-summary.ts";
import { changedSomething, type Landing, type RunState, recordOf } from "../rules/state.ts";
import { proofStatus } from "../rules/status.ts";
import type { CheckResult, Entry } from "../rules/verification.ts";
import { shiftedLine, sideOf } from "../verify/doubts/merged-lines.ts";
import { readChanges } from "../verify/source-changes.ts";

export interface RunChange {
  base: string;
  tip: string;
  /** The branch against its base. */
  files: FileChange[];
  /** In the order in which they are on the branch. */
  landings: LandedChange[];
  /** How many commits of the branch belong to no step, as a person's own do. */
  otherCommits: number;
}

export interface LandedChange extends ProofStatus {
  step: string;
  attempt: number;
  title: string;
  commit: string;
  /** A later landing of the same step has taken this one's place as the step's proof. */
  isSuperseded: boolean;
  /** What the step asks for. Null if it has left the plan. */
  request: string | null;
  /** What the agent said of its work. Proctor has not verified it. */
  claim: string | null;
  checks: CheckResult[];
  files: FileChange[];
}

export interface FileChange extends ChangedFile {
  before: Entry | null;
  after: Entry | null;
  notes: FileNote[];
}

export interface FileNote {
  kind: "doubt" | "test-edit";
  step: string;
  side: "before" | "after";
  /** Null for a note on the whole file, or on a line that has been rewritten since. */
  line: number | null;
  text: string;
}

export async function changeOf(repository: Repository, state: RunState): Promise<RunChange> {
  // The state may move on while git is read, so all of it is taken first.
  const { base, tip } = state;
  const landings = state.landings.filter(({ merged }) => !merged);
  const own = new Set(landings.filter(changedSomething).map(({ commit }) => commit));
  const requests = new Map(state.plan.steps.map(({ id, text }) => [id, text]));
  const described = landings.map((landing) => ({
    about: describe(state, landing, requests.get(landing.step) ?? null),
    notes: notesOn(state, landing),
    isEmpty: !changedSomething(landing),
  }));

  const footprint = footprintBetween(repository, base, tip);
  if (!footprint)
    throw new UserError("Git no longer has this run's commits, so its change cannot be shown.");
  const files = await filesBetween(repository, base, tip, footprint);
  const footprints = footprintsOf(repository, [...own]);
  const landed: LandedChange[] = [];
  for (const { about, notes, isEmpty } of described) {
    const { commit } = about;
    // After a rebase, the parent is no longer the one that the step was verified on.
    const [parent = commit] = isEmpty ? [] : (await repository.objects.commit(commit)).parents;
    const itsFootprint = (!isEmpty && footprints.get(commit)) || [];
    const its = await filesBetween(repository, parent, commit, itsFootprint);
    for (const { path, ...note } of notes) {
      const [file, whole] = [fileAt(its, path), fileAt(files, path)];
      file?.notes.push(note);
      if (file && whole && !(about.isSuperseded && note.kind === "doubt"))
        whole.notes.push(await moved(repository, note, file, whole));
    }
    landed.push({ ...about, files: its });
  }
  const commits = base === tip ? [] : await commitsBetween(repository, base, tip);
  const otherCommits = commits.filter((commit) => !own.has(commit)).length;
  return { base, tip, files, landings: landed, otherCommits };
}

function describe(
  state: RunState,
  landing: Landing,
  request: string | null,
): Omit<LandedChange, "files"> {
  const { step, attempt, title, commit, results } = landing;
  const record = recordOf(state, step);
  const { report, byPerson } = record.attempts[attempt - 1] ?? {};
  return {
    ...{ step, attempt, title, commit, byPerson, request },
    ...proofStatus(landing),
    isSuperseded: record.landing !== landing,
    claim: report?.summary ?? report?.commit_message ?? report?.no_change ?? null,
    checks: results,
  };
}

function notesOn({ edits }: RunState, landing: Landing): (FileNote & { path: string })[] {
  const { step, doubts = [] } = landing;
  return [
    ...doubts.map((doubt) => {
      const { file: path, line, text } = doubt;
      return { kind: "doubt" as const, step, path, side: sideOf(doubt), line, text };
    }),
    ...edits
      .filter((edit) => edit.landing === landing)
      .flatMap(({ path, findings }) =>
        findings.map(({ text }) => {
          return { kind: "test-edit", step, path, side: "after", line: null, text } as const;
        }),
      ),
  ];
}

const fileAt = (files: FileChange[], wanted: string) =>
  files.find(({ path }) => path === wanted) ?? files.find(({ from }) => from === wanted);

/** Files are named by their contents' ids from here on, since a path need not be UTF-8. */
async function filesBetween(
  repository: Repository,
  from: string,
  to: string,
  footprint: Footprint,
): Promise<FileChange[]> {
  const changes = await changesBetween(repository, from, to);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  return footprint.map((file) => ({
    ...file,
    before: byPath.get(file.from ?? file.path)?.before ?? null,
    after: byPath.get(file.path)?.after ?? null,
    notes: [],
  }));
}

/** A note on one step's version of a file, renumbered for the whole branch's version. */
async function moved(
  repository: Repository,
  note: FileNote,
  own: FileChange,
  whole: FileChange,
): Promise<FileNote> {
  const [before, after] = [own[note.side], whole[note.side]];
  if (note.line === null || before?.id === after?.id) return note;
  const [since] = await readChanges(repository, [{ path: whole.path, before, after }]);
  const isKept = since && after && !since.removedLines.has(note.line);
  return { ...note, line: isKept ? shiftedLine(note.line, since.hunks) : null };
}
