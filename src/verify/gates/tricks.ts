import { variantOf } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { searchableTree } from "../../git/sparse.ts";
import { entryOf } from "../../git/trees.ts";
import { describeCheck } from "../../plan/plan.ts";
import { checkId } from "../../rules/checks.ts";
import type { Refusal } from "../../rules/facts.ts";
import type { Doubt, Entry } from "../../rules/verification.ts";
import { few, oneLine } from "../../text/clip.ts";
import { applyEdits } from "../../text/edits.ts";
import type { CheckOutcome } from "../checks.ts";
import { matcherOf } from "../globs.ts";
import { readChanges } from "../source-changes.ts";
import { findLeads } from "../tricks/find.ts";
import { type Lead, withoutDirectives } from "../tricks/lead.ts";
import { findRelapse, fixedTests } from "../tricks/relapse.ts";
import { type CommitGate, type CommitInput, PASSED } from "./gate.ts";

/**
 * Takes every suspected trick out of the commit, and runs the checks that the step turned green
 * again. If what was failing fails again, the candidate is refused.
 */
export const tricksGate: CommitGate = {
  judges: "commit",
  async judge(input) {
    const { tools, candidate, staged, signal } = input;
    const { repository, checks } = tools;
    const isAllowed = matcherOf(candidate.step.edits);
    const changes = staged.changes.filter(({ path }) => !isAllowed(path));
    if (candidate.testEditsApproved || changes.length === 0) return PASSED;

    const turned = await turnedGreen(input);
    const leads = await findLeads({
      files: await readChanges(repository, changes),
      request: candidate.isSelfDescribed ? "" : withoutDirectives(candidate.step.text),
      wereFailing: turned.map(({ before }) => ({
        command: describeCheck(before.check),
        output: before.output,
      })),
      grep: (text) => grep(repository, staged.parent, text),
    });
    if (leads.length === 0) return PASSED;
    if (turned.length === 0 || tools.proofRuns === 0)
      return { passed: { doubts: doubtsAbout(leads) } };

    const variant = await variantOf(repository, staged.commit, await takingOut(input, leads));
    let isCleared = true;
    for (const { before, after } of turned) {
      const relapseIn = (withoutLeads: CheckOutcome) =>
        findRelapse({ before, after, withoutLeads }, leads);
      const first = await checks.sample(variant, after.check, signal);
      // A failure may be a clash with another check, so it is confirmed before it refuses a step.
      const run = relapseIn(first) ? await checks.confirm(variant, after.check, signal) : first;
      const relapse = relapseIn(run);
      if (relapse) return { refusal: await refusal(input, run, relapse) };
      isCleared &&= run.passed;
    }
    // A patched assertion also weakens the tests that were not run again.
    const unsettled = leads.filter(({ kind }) => !isCleared || kind === "patched-assertion");
    return { passed: { triedTricks: true, doubts: doubtsAbout(unsettled.map(asBlatantExit)) } };
  },
};

/** The step's own and plan-wide checks that now pass, or in which some test now passes. */
async function turnedGreen({ tools, candidate, staged, allOutcomes, signal }: CommitInput) {
  const { parent } = staged;
  const baseline = await candidate.baseline;
  const mayHaveFailed = [...candidate.checks.map(checkId), ...tools.suite.stateAt(parent).red];
  const turned: { before: CheckOutcome; after: CheckOutcome }[] = [];
  for (const after of allOutcomes) {
    const id = checkId(after.check);
    if (after.check.kind !== "command" || !mayHaveFailed.includes(id)) continue;
    const before =
      baseline.find(({ check }) => checkId(check) === id) ??
      (await tools.checks.sample(parent, after.check, signal));
    if (!before.passed && (after.passed || fixedTests(before, after).length > 0))
      turned.push({ before, after });
  }
  return turned;
}

/**
 * The files of `leads` with those leads taken out, in the form that `variantOf` takes. The files
 * in `undone` go back to their old version altogether.
 */
async function takingOut(
  { tools: { repository }, staged }: CommitInput,
  leads: Lead[],
  undone: string[] = [],
): Promise<Map<string, Entry | null>> {
  const files = new Map<string, Entry | null>();
  for (const change of staged.changes) {
    const edits = leads.filter(({ file }) => file === change.path).map(({ edit }) => edit);
    if (edits.length === 0) continue;
    const [file] = await readChanges(repository, [change]);
    const text = applyEdits(file?.after?.text ?? "", edits);
    const isUndone = undone.includes(change.path) || text === (file?.before?.text ?? "");
    files.set(change.path, isUndone ? change.before : await entryOf(repository, change, text));
  }
  return files;
}

async function refusal(
  input: CommitInput,
  { check, output }: CheckOutcome,
  { leads, tests }: { leads: Lead[]; tests: string[] },
): Promise<Refusal> {
  const { tools, staged } = input;
  const name = oneLine(describeCheck(check));
  const what =
    tests.length > 0
      ? `What was failing in \`${name}\` (${few(tests).join("; ")}) is gone`
      : `The check \`${name}\` was failing, and passes`;
  const places = few(leads.map(({ what, file, line }) => `${what} at ${file}:${line}`));
  const undone = leads.filter(({ isScratchEdit }) => isScratchEdit).map(({ file }) => file);
  const files = await takingOut(input, leads, undone);
  return {
    kind: "guard",
    reason: `${what} only through ${places.join(", or ")}.`,
    detail: check.kind === "command" && check.hidden ? "" : output,
    files: [...files.keys()],
    remainder: {
      base: staged.parent,
      commit: await variantOf(tools.repository, staged.commit, files),
    },
  };
}

/** An exit without which a check fails is suspect, even if the check then fails in a new way. */
const asBlatantExit = (lead: Lead) =>
  lead.kind === "early-exit" ? { ...lead, isBlatant: true } : lead;

/** One doubt for each kind of blatant lead in a file. */
function doubtsAbout(leads: Lead[]): Doubt[] {
  const blatant = leads.filter(({ isBlatant }) => isBlatant);
  return blatant
    .filter(
      (lead) => lead === blatant.find(({ kind, file }) => kind === lead.kind && file === lead.file),
    )
    .map(({ kind, file, line, what }) => ({ kind, file, line, text: `The change adds ${what}.` }));
}

async function grep(repository: Repository, commit: string, text: string) {
  const args = ["grep", "--no-color", "--no-line-number", "--no-column", "-z", "-I", "-F"];
  const tree = await searchableTree(repository, commit);
  const found = await repository.git.text([...args, "-e", text, tree, "--"], { allow: [1] });
  return found.split("\n").flatMap((row) => {
    const [file = "", line] = row.slice(tree.length + 1).split("\0");
    return line === undefined ? [] : { file, text: line };
  });
}
