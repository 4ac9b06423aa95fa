// Tries a candidate that has passed its checks again, with its edits to guarded files put back.
import { variantOf } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { describeCheck } from "../plan/plan.ts";
import { stopsATest } from "../rules/originals.ts";
import { effectOfEdits, vanished } from "../rules/test-results.ts";
import type { Finding, GuardedEdit } from "../rules/verification.ts";
import { few, oneLine } from "../text/clip.ts";
import type { Refused, Staged } from "./candidate.ts";
import type { Checks, Measurement } from "./checks.ts";
import { names } from "./guards/guards.ts";

/** Stands in for a file when tests stop running though no guarded file was edited. */
const NO_FILE = "(tests that no longer run)";
const MAX_NAMES = 200;

interface Tools {
  repository: Repository;
  checks: Checks;
}

interface Outcome {
  after: Measurement;
  putBack: Measurement;
  effect: "none" | "changed" | "faked";
  tests: string[];
}

/** `measured` holds the step's own checks and the plan-wide ones, as they ran on the candidate. */
export async function tryWithOriginals(
  tools: Tools,
  staged: Staged,
  measured: Measurement[],
  signal: AbortSignal,
): Promise<GuardedEdit[] | Refused> {
  const { inspection, suspects } = staged;
  const commands = measured.filter(({ check }) => check.kind === "command");
  const newTests = inspection.added.filter(({ isTest }) => isTest);

  let outcomes = suspects.length > 0 ? await outcomesOn(tools.checks, staged, staged.putBack, commands, signal) : [];
  // New tests may need a new helper or fixture. That says nothing against the old tests, so they are tried alone.
  const dependent = outcomes.length > 0 && newTests.length > 0;
  if (dependent) {
    const oldTestsOnly = await variantOf(
      tools.repository,
      staged.putBack,
      new Map(newTests.map(({ path }) => [path, null])),
    );
    const onlyAdds = suspects.every(({ additive, findings }) => additive && findings.length === 0);
    const runsNewTest = ({ after }: Outcome) => newTests.some(({ path }) => names(describeCheck(after.check), path));
    const rest = outcomes.filter((outcome) => !runsNewTest(outcome)).map(({ after }) => after);
    outcomes = [
      ...(await outcomesOn(tools.checks, staged, oldTestsOnly, rest, signal)),
      ...(onlyAdds ? [] : outcomes.filter(runsNewTest)).map((outcome): Outcome => ({ ...outcome, effect: "changed" })),
    ];
  }

  const faked = outcomes.find(({ effect }) => effect === "faked");
  if (faked) return refusal(staged, faked);

  const missing = await missingTests(tools.checks, staged, commands, signal);
  const added = newTests.map(({ path, before, after }): GuardedEdit => {
    return { path, before, after, status: "allowed", findings: [], newTest: true, ...(dependent && { dependent }) };
  });
  return [...judged(staged, outcomes.map(changeFinding), missing), ...added];
}

/** The checks that the edits made a difference to. */
async function outcomesOn(
  checks: Checks,
  { parent }: Staged,
  commit: string,
  measured: Measurement[],
  signal: AbortSignal,
): Promise<Outcome[]> {
  const outcomes = measured.map(async (after): Promise<Outcome[]> => {
    const putBack = await (after.passed
      ? checks.confirm(commit, after.check, signal)
      : checks.sample(commit, after.check, signal));
    if (putBack.passed) return [];
    const before = await checks.confirm(parent, after.check, signal);
    // A check such as `grep -q new src/a.js && npm test` failed before without running a test. The suite did run them.
    const suite = measured.find(
      ({ check }) => check !== after.check && describeCheck(after.check).includes(describeCheck(check)),
    );
    const within =
      !before.passed && !before.tests && suite ? await checks.confirm(parent, suite.check, signal) : before;
    const outcome = { after, putBack, ...effectOfEdits({ before: within, after, putBack }) };
    return outcome.effect === "none" ? [] : [outcome];
  });
  return (await Promise.all(outcomes)).flat();
}

async function missingTests(
  checks: Checks,
  staged: Staged,
  measured: Measurement[],
  signal: AbortSignal,
): Promise<Finding[]> {
  const { candidate, inspection, suspects, parent, putBack } = staged;
  if (candidate.excused) return [];
  // Where the plan allowed some edits, only what the others took away counts.
  const reference = suspects.length < inspection.edits.length ? putBack : parent;
  const printedTests = new Set(
    (await candidate.baseline).filter(({ tests }) => tests).map(({ check }) => describeCheck(check)),
  );
  const findings = measured.map(async (after): Promise<Finding[]> => {
    const check = describeCheck(after.check);
    // A check that picks tests by what changed runs other ones on every commit.
    if (check.includes("PROCTOR_BASE")) return [];
    const isOwn = candidate.checks.includes(after.check);
    if (!after.tests && isOwn && !printedTests.has(check)) return [];
    const tests = vanished(await checks.sample(reference, after.check, signal), after);
    if (tests.length === 0) return [];
    const kind = tests.every((name) => after.tests?.has(name)) ? "skipped" : "removed";
    return [
      {
        kind,
        text: `\`${oneLine(check)}\` no longer runs: ${few(tests).join("; ")}`,
        check,
        tests: tests.slice(0, MAX_NAMES),
      },
    ];
  });
  return (await Promise.all(findings)).flat();
}

function judged({ inspection, suspects }: Staged, changed: Finding[], missing: Finding[]): GuardedEdit[] {
  const likeliest = <T>(...lists: T[][]) => lists.find((list) => list.length > 0) ?? [];
  const rewritten = likeliest(
    suspects.filter(({ additive }) => !additive),
    suspects,
  );
  const stopping = likeliest(
    suspects.filter(({ findings }) => findings.some(stopsATest)),
    rewritten,
  );

  const edits = inspection.edits.map((edit): GuardedEdit => {
    const { path, before, after, renamedTo, additive } = edit;
    if (!suspects.includes(edit)) return { path, before, after, status: "allowed", findings: edit.findings };
    const measured = [...(stopping.includes(edit) ? missing : []), ...(rewritten.includes(edit) ? changed : [])];
    const read = renamedTo ? [] : edit.findings;
    const status = measured.length > 0 || read.some(stopsATest) ? "review" : "harmless";
    return { path, before, after, status, findings: [...read, ...measured], ...(additive && { additive }) };
  });
  const unexplained = suspects.length === 0 && missing.length > 0;
  return unexplained
    ? [...edits, { path: NO_FILE, before: null, after: null, status: "review", findings: missing }]
    : edits;
}

function changeFinding({ after, tests }: Outcome): Finding {
  const check = describeCheck(after.check);
  const which = tests.length > 0 ? `: ${few(tests).join("; ")}` : ".";
  return { kind: "changed", text: `With the old version put back, \`${oneLine(check)}\` fails${which}`, check };
}

function refusal({ suspects, parent, putBack: commit }: Staged, { after, putBack, tests }: Outcome): Refused {
  const files = suspects.map(({ path }) => path);
  const what =
    tests.length > 0
      ? `What was failing in \`${oneLine(describeCheck(after.check))}\` (${few(tests).join("; ")})`
      : `The check \`${oneLine(describeCheck(after.check))}\` was failing, and`;
  const reason = `${what} ${tests.length > 0 ? "is gone" : "passes"} only through the edits to ${few(files).join(", ")}, which the step has no \`step-edits:\` for.`;
  return { refusal: { kind: "guard", reason, detail: putBack.output, files, remainder: { base: parent, commit } } };
}
