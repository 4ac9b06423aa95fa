// Proves a change by its own tests. One of them must pass with the change, fail with the change
// undone, and fail with its new code gutted.
import path from "node:path/posix";
import { variantOf } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { entryOf } from "../../git/trees.ts";
import { type Check, describeCheck, isHidden } from "../../plan/plan.ts";
import type { Change, ProofResult } from "../../rules/verification.ts";
import { parsedLanguageOf } from "../../syntax/parser.ts";
import { few, oneLine } from "../../text/clip.ts";
import type { Experiment } from "../check-runner.ts";
import type { CheckOutcome, Checks, Priority } from "../checks.ts";
import { testRole } from "../guards/layout.ts";
import type { FileOverrides } from "../old-tests.ts";
import { type ParsedChange, parseChanges } from "./files.ts";
import { canBeGutted, type Gutting, gut } from "./gut.ts";
import { isCitedIn, isMentionedIn, type OwnResult, ownResultsIn, statusIn } from "./own-results.ts";
import { type TestCase, testCasesIn } from "./test-cases.ts";
import { isUndone, undone } from "./undo.ts";
import { doubtOfUnrunCode } from "./unrun.ts";

/** One run with the change undone, and one with it gutted. */
const RUNS_TO_PROVE = 2;
const MAX_FILES = 1000;
/** Gutted code can make a test wait for ever, so these runs get a shorter time than a check. */
const timeLimitMs = (usualMs: number) => 60_000 + 5 * usualMs;
const PROSE = /\.(md|markdown|rst|adoc|txt)$/i;

export interface ChangeToProve {
  commit: string;
  changes: Change[];
  /** How the step's own checks and the plan-wide ones did on `commit`. */
  outcomes: CheckOutcome[];
  /** How many extra check runs the proof may use. */
  runs: number;
  priority: Priority;
}

interface ProofTools {
  repository: Repository;
  checks: Checks;
}

/** What is worked out about a change before any check is run to prove it. */
interface ProofInputs {
  files: ParsedChange[];
  gutting: Gutting;
  /** The outcome of the check that runs the step's tests. */
  outcome: CheckOutcome;
  results: OwnResult[];
}

const unproved = (proofNote: string): ProofResult => ({ proof: "none", proofNote });

/** The result if it takes no further run to know that the tests prove nothing, or else null. */
export async function ruleOutProof(tools: ProofTools, change: ChangeToProve) {
  const prepared = await prepare(tools.repository, change);
  return "proof" in prepared ? prepared : null;
}

export async function proveByTests(
  { repository, checks }: ProofTools,
  change: ChangeToProve,
  signal: AbortSignal,
): Promise<ProofResult> {
  const prepared = await prepare(repository, change);
  if ("proof" in prepared) return prepared;
  const { files, gutting, outcome, results } = prepared;
  const [withoutChange, withGutting] = await Promise.all([
    variantOf(repository, change.commit, await undone(repository, files)),
    variantOf(repository, change.commit, await guttedFiles(repository, gutting)),
  ]);

  const experiment = experimentOn(results, outcome);
  const ended = new AbortController();
  const wanted = AbortSignal.any([signal, ended.signal]);
  const run = (commit: string, check: Check) =>
    checks.experiment({ commit, check, experiment }, change.priority, wanted);
  const isNamed = results.every(({ name }) => name !== null);
  const guttedCheck = isNamed ? goingOnAfterFailures(outcome.check) : outcome.check;

  const undoneRun = run(withoutChange, outcome.check);
  // The other checks have to end before an experiment starts. Asking for both now saves waiting for
  // that twice.
  const isSecondLikely = change.priority === "normal" && gutting.functions.length > 0;
  const guttedRun = isSecondLikely ? run(withGutting, guttedCheck) : null;
  guttedRun?.catch(() => {}); // If its result is needed, its error is met there.
  try {
    return await weigh(prepared, await undoneRun, () => guttedRun ?? run(withGutting, guttedCheck));
  } finally {
    ended.abort();
  }
}

async function guttedFiles(repository: Repository, { texts }: Gutting): Promise<FileOverrides> {
  const files: FileOverrides = new Map();
  for (const [{ path, change }, text] of texts)
    files.set(path, await entryOf(repository, change, text));
  return files;
}

/** What the experiments show. `runGutted` is called only if the first leaves the question open. */
async function weigh(
  { files, gutting, outcome, results }: ProofInputs,
  withoutChange: CheckOutcome,
  runGutted: () => Promise<CheckOutcome>,
): Promise<ProofResult> {
  const check = `\`${oneLine(describeCheck(outcome.check), 80)}\``;
  if (withoutChange.timedOut)
    return unproved(`With the change undone, ${check} hangs; add a test that fails promptly.`);
  const needChange = results.filter((each) => failsUndone(each, withoutChange));
  if (needChange.length === 0)
    return unproved("Its tests also pass with the change undone; add one that fails without it.");

  if (gutting.functions.length === 0) {
    // Undoing an edit to an old table or constant alters just what gutting would.
    const ranAndFailed = needChange.some((each) => failsIn(each, withoutChange));
    if (ranAndFailed && !declaresAnything(files)) return proved(files);
    if (gutting.texts.size === 0)
      return unproved(
        "It adds no function or value that could be gutted, so its tests show only that something exists.",
      );
  }

  const gutted = await runGutted();
  const doubts = doubtOfUnrunCode(files, gutting.functions, gutted.marks ?? []);
  const result = (found: ProofResult) => ({ ...found, ...(doubts.length > 0 && { doubts }) });
  // Without results for single tests, only a mark shows that the gutted code was built and loaded.
  const hasLoaded = gutting.functions.length === 0 || Boolean(gutted.marks?.length);
  if (needChange.some((each) => failsIn(each, gutted) && (each.name !== null || hasLoaded)))
    return result(proved(files));

  const what = describeGutting(gutting);
  const ran = needChange.some(({ name }) => (name ? statusIn(gutted, name) : gutted.passed));
  return result(
    unproved(
      ran
        ? `Its tests still pass with ${what}; add one that asserts on the result.`
        : `With ${what}, ${check} ${gutted.fault ?? "ended"} before any of the step's tests was seen to fail; add one that calls that code, and not only while its file loads.`,
    ),
  );
}

async function prepare(
  repository: Repository,
  { changes, outcomes, runs }: ChangeToProve,
): Promise<ProofInputs | ProofResult> {
  const noTest = unproved("It adds no test; add one that fails without the change.");
  if (changes.length === 0) return unproved("It changes nothing, so no test can prove it.");
  if (!changes.some(({ path }) => parsedLanguageOf(path) || testRole(path) === "test"))
    return noTest;
  if (changes.length > MAX_FILES)
    return unproved(`It changes over ${MAX_FILES} files, too many for its tests to be tried.`);

  const files = await parseChanges(repository, changes);
  const gutting = await gut(files);
  const unsupported = whatCannotBeGutted(files);
  if (unsupported && gutting.texts.size === 0)
    return unproved(`${unsupported}, so only a check of the step's own can prove it.`);
  const cases = testCasesIn(files);
  const own = cases.filter(({ isOwn }) => isOwn);
  if (own.length === 0) return noTest;
  if (!files.some((file) => isUndone(file) && !PROSE.test(file.path)))
    return unproved("It changes no source code, so there is nothing for its tests to prove.");
  if (!own.some(({ asserts }) => asserts))
    return unproved("Its tests assert nothing; assert on what the new code returns or does.");

  const found = checkThatRuns(cases, outcomes);
  if (!found)
    return unproved(
      `No check was seen to run and pass its tests in ${few([...new Set(own.map(({ file }) => file))], 3).join(", ")}; put them where a check runs them.`,
    );
  if (runs < RUNS_TO_PROVE)
    return unproved("Its tests were not tried, since `proof-runs` leaves too few runs for that.");
  return { files, gutting, ...found };
}

/** The check that runs most of the step's tests, and those tests, if they assert something. */
function checkThatRuns(
  cases: TestCase[],
  outcomes: CheckOutcome[],
): Pick<ProofInputs, "outcome" | "results"> | undefined {
  const commands = outcomes.filter(({ check }) => check.kind === "command" && !isHidden(check));
  const [named] = commands
    .map((outcome) => ({
      outcome,
      results: ownResultsIn(outcome, cases).filter(({ test }) => test.asserts),
    }))
    .filter(({ results }) => results.length > 0)
    .sort(
      (a, b) => b.results.length - a.results.length || a.outcome.durationMs - b.outcome.durationMs,
    );
  if (named) return named;

  // Some runners report no single tests. Whether they run the step's shows in how they fail.
  const own = cases.filter(({ isOwn, asserts }) => isOwn && asserts);
  const likelihood = ({ check }: { check: Check }) =>
    Number(own.some(({ file }) => describeCheck(check).includes(file))) * 2 +
    Number(/test|spec/.test(describeCheck(check)));
  return commands
    .filter(({ passed }) => passed)
    .map((outcome) => ({
      outcome,
      results: own
        .filter(({ kind }) => kind === "script" || !outcome.tests?.size)
        .map((test) => ({ test, name: null })),
    }))
    .sort((a, b) => likelihood(b.outcome) - likelihood(a.outcome))
    .find(({ results }) => results.length > 0);
}

function experimentOn(results: OwnResult[], { testFiles, durationMs }: CheckOutcome): Experiment {
  const files = results.map(({ name }) => testFiles?.get(name ?? "") ?? "");
  const goTests = results.flatMap(({ name, test }) =>
    name && test.file.endsWith(".go") ? test.fullName.replace(/ > .*/s, "") : [],
  );
  return {
    onlyFiles: files.every(Boolean) ? [...new Set(files)] : [],
    onlyGoTests: [...new Set(goTests)],
    timeoutMs: timeLimitMs(durationMs),
  };
}

/** Gutted code fails a formatter, so in `lint && test` the tests have to run all the same. */
function goingOnAfterFailures(check: Check): Check {
  if (check.kind !== "command") return check;
  const quotedOrAnd = /('[^']*'|"(?:\\.|[^"\\])*"|\[\[.*?\]\]|\\.)|&&/gs;
  return { ...check, command: check.command.replace(quotedOrAnd, (_, quoted) => quoted ?? ";") };
}

/** Whether this very test ran and failed, as opposed to its file failing to build or load. */
function failsIn({ name, test }: OwnResult, run: CheckOutcome): boolean {
  const status = name === null ? undefined : statusIn(run, name);
  if (status) return status === "failed";
  // Some runners, such as tape, crash on an exception in a test before they have reported it.
  const calledGuttedCode = Boolean(run.marks?.length);
  return !run.passed && isCitedIn(run.output, test) && (name === null || calledGuttedCode);
}

/** Without the change, a test may well fail to build or load, so that counts here. */
function failsUndone({ name, test }: OwnResult, run: CheckOutcome): boolean {
  const status = name === null ? undefined : statusIn(run, name);
  if (status) return status === "failed";
  return test.isInNewCode || (!run.passed && (name !== null || isMentionedIn(run.output, test)));
}

/** Whether the change adds a file or a name, whose mere absence could fail a test. */
function declaresAnything(files: ParsedChange[]): boolean {
  return files.filter(isUndone).some(({ path, before, after }) => {
    const old = new Set(before?.outline?.declarations.map(({ name }) => name));
    if (!before) return !PROSE.test(path);
    return after?.outline?.declarations.some(({ name }) => !old.has(name));
  });
}

function proved(files: ParsedChange[]): ProofResult {
  const unsupported = whatCannotBeGutted(files);
  return { proof: "tests", ...(unsupported && { proofNote: `${unsupported}.` }) };
}

function whatCannotBeGutted(files: ParsedChange[]): string | null {
  const names = files
    .filter((file) => file.role === "source" && file.after && !canBeGutted(file))
    .map((file) => path.basename(file.path));
  return names.length > 0
    ? `Gutting could not be tried on ${few(names, 3).join(", ")}, which proctor cannot rewrite`
    : null;
}

function describeGutting({ functions }: Gutting): string {
  if (functions.length === 0) return "its new numbers and strings altered";
  const names = new Set(
    functions.map(({ name, file }) => (name ? `\`${name}\`` : `code in ${file}`)),
  );
  return `${few([...names], 3).join(", ")} gutted to do nothing`;
}
