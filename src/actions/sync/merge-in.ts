// `proctor sync --merge`: brings another commit into the run's branch by a merge. It rewrites
// nothing, so it suits a branch that has been pushed or that holds other people's commits.
import { userCommitter } from "../../git/commits.ts";
import { shortName } from "../../git/placement.ts";
import type { Check } from "../../plan/plan.ts";
import { distinct, finalChecks } from "../../rules/checks.ts";
import type { Fact, Refusal, Work } from "../../rules/facts.ts";
import { addFollowUps } from "../../rules/follow-ups.ts";
import type { RunState } from "../../rules/state.ts";
import { carryOver } from "../../supervisor/step/carry-over.ts";
import { clip, short } from "../../text/clip.ts";
import { inert } from "../../text/inert.ts";
import type { Secrets } from "../../text/secrets.ts";
import { refusalFor } from "../../verify/checks.ts";
import { combine, failuresOn, withMergeReceipt } from "../merge/combine.ts";
import { beginMove, type MovedBranch, type Sync } from "./branch-move.ts";

const MAX_DETAIL = 20_000;

/**
 * With `redo`, lines that conflict are left as the other commit has them, and a follow-up step gets
 * the run's version of them along with the checks that fail. Without it, the branch stays as it is
 * and the result is the refusals.
 */
export async function mergeIn(sync: Sync): Promise<MovedBranch | Refusal[]> {
  const { repository, journal, onto, baseBranch, redo, signal } = sync;
  const { state } = journal;
  const { oldTip, finish } = await beginMove(sync);
  const workspace = sync.workspaces.forSetup(state.options?.setup);
  const tools = { repository, workspace, signal };
  const name = baseBranch ? shortName(baseBranch) : short(onto);

  const { work, conflict, ...merged } = await combine(tools, oldTip, onto, name);
  if (conflict && !redo) return [conflict];
  const { merger } = workspace;
  const carried = conflict && (await carryOver({ repository, merger }, work, onto, signal));
  const { tree } = carried ? await repository.objects.commit(carried.start) : merged;

  const commit = await userCommitter(repository);
  const commitWith = async (checks: Check[], faults: Refusal[]) => {
    if (work.base === oldTip) return onto;
    const remark = faults.length > 0 ? ["A later commit mends this:", ...reasonsOf(faults)] : [];
    const subject = `Merge ${baseBranch ? "branch" : "commit"} '${name}' into ${state.branch}`;
    const message = `${subject}\n\n${inert(remark.join("\n"))}`;
    return commit(tree, oldTip, withMergeReceipt(message, state, onto, checks), undefined, onto);
  };
  let tip = await commitWith(finalChecks(state), []);
  const failed = await failuresOn(tools, state, tip);
  const failing = failed.map(({ check }) => check);
  const failures = [
    ...(conflict ? [conflict] : []),
    ...failed.map((failure) => refusalFor(failure, ` once ${name} is merged in`)),
  ];
  if (failures.length > 0 && !redo) return failures;
  // The receipt of a merge that needs mending promises only the checks that it passed.
  if (failures.length > 0) tip = await commitWith(distinct(finalChecks(state), failing), failures);

  // Commits that others pushed to the run's own branch are part of its work, and no new base.
  const isOwn = baseBranch?.startsWith("refs/remotes/") && baseBranch.endsWith(`/${state.branch}`);
  const base = isOwn ? { base: state.base } : { base: onto, baseBranch };
  const mending = { name, tip, failures, failing, carry: conflict ? work : undefined };
  const keptAs = await finish(
    { ...base, tip, rewritten: {} },
    {
      isSound: failures.length === 0,
      reopenings: (now) => (failures.length > 0 ? mendingStep(now, mending, sync.secrets) : []),
    },
  );
  return { keptAs, failures };
}

interface Mending {
  name: string;
  tip: string;
  failures: Refusal[];
  failing: Check[];
  carry: Work | undefined;
}

/** A follow-up step that starts like any reopened step: from the old edits, and told what failed. */
function mendingStep(state: RunState, mending: Mending, secrets: Secrets): Fact[] {
  const { name, tip, failures, failing, carry } = mending;
  const request = {
    origin: "merge",
    source: `merge ${tip}`,
    title: carry ? `Resolve the conflicts with ${name}` : `Mend what merging ${name} broke`,
    text: [
      `${name} has been merged into this plan's work. Make the two work together, and keep what each of them meant to do.`,
      ...reasonsOf(failures),
      // Only the first attempt is given the lines that conflicted, and a later one needs them too.
      ...(carry
        ? [
            `Where lines conflicted, the merge kept those of ${name}. \`git diff ${carry.base} ${carry.commit}\` shows the plan's.`,
          ]
        : []),
    ].join("\n"),
    // These prove the step. They do not last, since the plan that they came from may change them.
    checks: failing.flatMap((check): Check[] =>
      check.kind === "command" && !check.hidden ? [{ ...check, once: true }] : [],
    ),
  };
  const refusal: Refusal = {
    kind: carry ? "conflict" : "check",
    reason: failures.map(({ reason }) => reason).join(" "),
    detail: clip(failures.map(({ detail }) => detail).join("\n"), MAX_DETAIL).trim(),
  };
  return addFollowUps(state, [request], secrets).flatMap((fact) => [
    fact,
    ...(fact.type === "run.extended" ? fact.steps : []).map(
      ({ id }): Fact => ({
        type: "step.reopened",
        step: id,
        refusal,
        owes: failing,
        last: false,
        carry,
      }),
    ),
  ]);
}

function reasonsOf(failures: Refusal[]): string[] {
  return failures.map(({ reason }) => `- ${reason}`);
}
