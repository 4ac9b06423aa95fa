// What the two ways to sync share: taking a stopped run's branch, and recording its new tip.
import type { CommandContext } from "../../context/command-context.ts";
import { UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import { commitsBetween } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import { checkId, finalChecks } from "../../rules/checks.ts";
import { type Fact, QUOTING_KEYS, type Refusal } from "../../rules/facts.ts";
import { originalsOf } from "../../rules/originals.ts";
import type { RunState } from "../../rules/state.ts";
import type { Journal } from "../../store/journal.ts";
import type { Secrets } from "../../text/secrets.ts";
import { writeNotes } from "../../verify/notes.ts";
import type { WorkspaceCache } from "../../workspace/cache.ts";

export interface Sync extends CommandContext {
  journal: Journal;
  workspaces: WorkspaceCache;
  secrets: Secrets;
  onto: string;
  /** The branch that `onto` was taken from, if any. */
  baseBranch?: string;
  /** Leave what no longer holds to a step, which keeps the edits, instead of stopping. */
  redo: boolean;
  signal: AbortSignal;
}

export interface MovedBranch {
  /** The ref that keeps the old tip. */
  keptAs: string;
  /** What is wrong with the new tip as a whole, and is left for the next run to mend. */
  failures: Refusal[];
}

type Move = Pick<
  Extract<Fact, { type: "branch.moved" }>,
  "base" | "baseBranch" | "tip" | "rewritten" | "results"
>;

interface Consequences {
  /** Every final check passed on the new tip, and no step is reopened. */
  isSound: boolean;
  reopenings(state: RunState): Fact[];
}

export interface BranchMove {
  /** Where the branch is, which is past the run's own tip if a person has added commits. */
  oldTip: string;
  /** Moves the branch and records that. Resolves to the ref that keeps the old tip. */
  finish(move: Move, consequences: Consequences): Promise<string>;
}

/** Throws, now or in `finish`, if anything else is using the run or its branch. */
export async function beginMove({ repository, journal, secrets }: Sync): Promise<BranchMove> {
  const { base, tip: knownTip, ending } = journal.state;
  const branch = new Branch(repository, journal.state.branch);
  const oldTip = branch.read() ?? "";
  const ensureFree = () => {
    if (journal.isLive()) throw new UserError("The run is up; sync once it has ended.");
    if (branch.isCheckedOut())
      throw new UserError(
        `The branch ${branch.name} is checked out; switch to another branch first.`,
      );
    if (journal.state.tip !== knownTip)
      throw new UserError("The run has moved on meanwhile; sync again.");
  };
  ensureFree();
  if (
    oldTip !== knownTip &&
    !(oldTip && (await commitsBetween(repository, base, oldTip)).includes(knownTip))
  ) {
    throw new UserError(
      `${branch.name} has been rewritten or deleted since the last run; run the plan first, so that proctor can take that in.`,
    );
  }

  const finish: BranchMove["finish"] = async (move, { isSound, reopenings }) => {
    const { tip } = move;
    const changedFiles = (await changesBetween(repository, knownTip, tip)).map(({ path }) => path);
    const keptAs = branch.keep(oldTip, "old");
    const factsOfMove = (state: RunState): Fact[] => [
      { type: "branch.moved", ...move, changedFiles },
      ...secrets.mask(reopenings(state), QUOTING_KEYS),
    ];
    // Git and the store cannot change in one step, so a kill between them must leave this to go by.
    journal.write((state): Fact[] => {
      ensureFree();
      return [{ type: "branch.moving", from: oldTip, to: tip, facts: factsOfMove(state) }];
    });
    journal.write((state): Fact[] => {
      ensureFree();
      const facts = factsOfMove(state);
      // Only a run tries the tip with the original tests put back, so one that edited tests is left
      // unfinished.
      const isTried = isSound && originalsOf(state.edits).originals.length === 0;
      if (isTried && ending?.state === "completed" && state.ending) {
        const checks = finalChecks(state).map(checkId);
        facts.push({ type: "run.swept", tip, checks }, { type: "run.ended", ending });
      }
      branch.moveSync(oldTip, tip, "sync");
      return facts;
    });
    await writeNotes(repository, journal.state);
    return keptAs;
  };
  return { oldTip, finish };
}
