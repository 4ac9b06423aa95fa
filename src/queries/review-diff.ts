// The diff of what waits for review in one step: whole, or only the lines that matter.
import type { Repository } from "../git/repository.ts";
import { changesBetween, patchBetween } from "../git/trees.ts";
import type { Refusal } from "../rules/facts.ts";
import type { StepReview } from "../rules/review.ts";
import { type Attempt, type LandedEdit, type Landing, workToShow } from "../rules/state.ts";
import { proofOf } from "../rules/verification.ts";
import { few } from "../text/clip.ts";
import { type Case, type CaseChanges, caseChanges } from "../verify/test-cases.ts";
import { type DiffLine, filePatches, type Omission, ShortDiff } from "./short-diff.ts";

/** An unproved commit's diff is shown if it has at most this many changed lines. */
const MAX_UNPROVED_LINES = 80;
const LINES_AROUND_DOUBT = 3;

export function heldDiff(
  repository: Repository,
  attempt: Attempt,
  { files }: Refusal,
): Promise<string> {
  const { base } = attempt;
  const work = workToShow(attempt);
  return patchBetween(repository, work?.base ?? base, work?.commit ?? base, files);
}

/** The diff of one edit. If tests stopped running though no file was edited, that of the commit. */
export async function editDiff(
  repository: Repository,
  { path, landing, before, after }: LandedEdit,
): Promise<string> {
  return landingDiff(repository, landing, before || after ? [path] : []);
}

export async function landingDiff(
  repository: Repository,
  landing: Landing,
  paths: string[] = [],
): Promise<string> {
  return patchBetween(repository, await parentOf(repository, landing), landing.commit, paths);
}

async function parentOf({ objects }: Repository, { commit, parent }: Landing): Promise<string> {
  return commit === parent ? commit : ((await objects.commit(commit)).parents[0] ?? commit);
}

/** Everything that the step's waiting commits change. */
export async function wholeDiff(repository: Repository, review: StepReview): Promise<string> {
  const { held, edits, landing } = review;
  const patches = held
    ? [await heldDiff(repository, held.attempt, { ...held.refusal, files: [] })]
    : [];
  for (const each of new Set([...edits.map((edit) => edit.landing), ...(landing ? [landing] : [])]))
    patches.push(await landingDiff(repository, each));
  return patches.filter(Boolean).join("\n");
}

export async function shortDiff(repository: Repository, review: StepReview): Promise<string> {
  const { held, edits, landing, lacksProof } = review;
  const diff = new ShortDiff();
  // What made a failing test pass may well be an addition, so held edits keep theirs.
  if (held) diff.add(await heldDiff(repository, held.attempt, held.refusal));
  for (const [each, itsEdits] of byLanding(edits)) {
    const changes = await changesBetween(repository, await parentOf(repository, each), each.commit);
    const cases = await caseChanges(repository, changes);
    for (const edit of itsEdits) {
      const omit = omitFrom(edit, cases);
      diff.add(await editDiff(repository, edit), (line) =>
        isNearDoubt(each, edit.path, line) ? null : omit(line),
      );
    }
  }
  if (!landing) return diff.toString();

  const doubts = landing.doubts ?? [];
  const shown = new Set(edits.filter((edit) => edit.landing === landing).map(({ path }) => path));
  if (lacksProof && proofOf(landing) === "none") {
    const isShown = (patch: string) =>
      [...shown].some((path) => patch.startsWith(`diff --git a/${path} b/${path}\n`));
    const rest = filePatches(await landingDiff(repository, landing))
      .filter((patch) => !isShown(patch))
      .join("");
    const lines = rest.match(/^(?!--- |\+\+\+ )[+-]/gm)?.length ?? 0;
    if (lines <= MAX_UNPROVED_LINES) {
      diff.add(rest);
      return diff.toString();
    }
    diff.leaveOut(lines, `of the whole change, in ${few(landing.files).join(", ")}`);
  }
  for (const file of new Set(doubts.map((doubt) => doubt.file))) {
    if (shown.has(file)) continue;
    diff.add(await landingDiff(repository, landing, [file]), (line) =>
      isNearDoubt(landing, file, line) ? null : "of other changes",
    );
  }
  return diff.toString();
}

function isNearDoubt({ doubts = [] }: Landing, path: string, { number }: DiffLine): boolean {
  return doubts.some(
    ({ file, line }) => file === path && Math.abs(line - number) <= LINES_AROUND_DOUBT,
  );
}

function byLanding(edits: LandedEdit[]): Map<Landing, LandedEdit[]> {
  const groups = new Map<Landing, LandedEdit[]>();
  for (const edit of edits) groups.set(edit.landing, [...(groups.get(edit.landing) ?? []), edit]);
  return groups;
}

/**
 * Says which lines of an edit need no reading: those of new, moved and renamed cases. Other added
 * lines stay, since a hook, a mock or a setting can act on old tests.
 */
function omitFrom({ path, before, findings }: LandedEdit, { moved, added, lost }: CaseChanges) {
  // A new file, or a new case such as `it.only`, may be the very thing that acts on old tests.
  const mayBeCause = !before || findings.some(({ kind }) => kind === "skipped");
  const linesOf = (cases: Case[]) =>
    new Set(
      cases
        .filter((each) => each.path === path)
        .flatMap(({ line, endLine }) =>
          Array.from({ length: endLine - line + 1 }, (_, at) => line + at),
        ),
    );
  const movedOut = linesOf(moved.map(({ from }) => from));
  const movedIn = linesOf(moved.map(({ to }) => to));
  const fresh = linesOf(added);
  const losesCases = lost.some((each) => each.path === path);
  return ({ sign, number, replaces }: DiffLine): Omission | null => {
    if (mayBeCause) return null;
    if ((sign === "-" ? movedOut : movedIn).has(number)) return "of moved or renamed tests";
    // A new case that stands where an old one was lost is its replacement.
    const isAddition = sign === "+" && fresh.has(number) && !(replaces && losesCases);
    return isAddition ? "of new tests" : null;
  };
}
