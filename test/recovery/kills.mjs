// Kills a run's supervisor again and again, and checks that resuming always comes to the same
// verified result. Plain JavaScript, since bench/kills.mjs runs it with no build step.
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { processesOf, removeScratch, signalEach } from "../support/scratch.mjs";
import { Round, STEPS } from "./round.mjs";

const KILLS_A_ROUND = 10;
const HANG_MS = 300_000;

const fraction = fc.integer({ min: 0, max: 999 }).map((thousandths) => thousandths / 1000);

/**
 * After some lines of progress and a part of the time that a start takes, so that the spread suits
 * any machine.
 */
const byClock = fc.record({
  lines: fc.constantFrom(0, 1, 1, 3, 4, 5, 6, 7, 8, 10, 12),
  delay: fraction,
});

/** At a git command. The clock seldom hits these windows, which are a few milliseconds wide. */
const byTrap = fc.record({
  words: fc.constantFrom(
    ...Array(3).fill("update-ref --no-deref"),
    ...["write-tree", "commit-tree", "read-tree", " add "],
  ),
  when: fc.constantFrom("before", "after"),
  nth: fc.constantFrom(1, 1, 2, 3),
  linger: fraction,
});

/** As the receipts are written, after which a round has nothing left to interrupt. */
const AT_THE_END = { words: "fast-import", when: "before", nth: 1, linger: 0.5 };

/**
 * Goes on until `kills` kills have hit a live supervisor, and resolves to how many fell in each
 * phase. The seed fixes where each kill is aimed. What it meets there also depends on the
 * scheduler.
 */
export async function survive({ kills, seed, onRound = () => {} }) {
  const aim = fc.noBias(
    fc.oneof({ arbitrary: byClock, weight: 3 }, { arbitrary: byTrap, weight: 2 }),
  );
  const tally = { kills: 0, rounds: 0, phases: {} };
  const pace = { startMs: 300 };
  while (tally.kills < kills) {
    const numRuns = Math.min(KILLS_A_ROUND, kills - tally.kills);
    const aims = fc.sample(aim, { seed: seed * 100_003 + tally.rounds, numRuns });
    const phases = await playRound(
      numRuns === KILLS_A_ROUND ? aims.with(-1, AT_THE_END) : aims,
      pace,
    );
    for (const phase of phases) tally.phases[phase] = (tally.phases[phase] ?? 0) + 1;
    tally.kills += phases.length;
    tally.rounds++;
    onRound(tally);
  }
  return tally;
}

/** One start for each aim, until one ends by itself. Resolves to the phases of the kills. */
export async function playRound(aims, pace = { startMs: 300 }) {
  const round = new Round();
  const phases = [];
  try {
    for (const aim of [...aims, null]) {
      const ended = await startAndKill(round, aim, pace);
      const phase = ended.killed ? phaseOf(round, ended.pid) : `exit ${ended.code}`;
      fs.appendFileSync(
        path.join(round.dir, "log"),
        `${ended.stderr}--- ${JSON.stringify(aim)}: ${phase}\n`,
      );
      if (!ended.killed) {
        await round.verify(ended);
        break;
      }
      phases.push(phase);
      round.noteLandings();
    }
  } catch (error) {
    signalEach(processesOf(round.dir), "SIGKILL");
    const log = fs.readFileSync(path.join(round.dir, "log"), { encoding: "utf8", flag: "a+" });
    throw new Error(`A round failed, and is kept in ${round.dir}\n${log}\n${error.message}`, {
      cause: error,
    });
  }
  await removeScratch(round.dir);
  return phases;
}

async function startAndKill(round, aim, pace) {
  const trap = fs.mkdtempSync(path.join(round.dir, "trap-"));
  const sprung = path.join(trap, "sprung");
  const began = performance.now();
  const child = round.start(
    aim?.words && {
      TRAP: trap,
      TRAP_WORDS: aim.words,
      TRAP_WHEN: aim.when,
      TRAP_NTH: aim.nth,
      TRAP_LINGER: ((aim.linger * 2 * pace.startMs) / 1000).toFixed(3),
    },
  );
  const kill = () => child.kill("SIGKILL");
  const output = { stdout: "", stderr: "" };
  let fuse;
  const lightFuse = () => {
    if (output.stderr.split("\n").length > aim?.lines)
      fuse ??= setTimeout(kill, aim.delay * pace.startMs);
  };
  lightFuse();
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => {
    if (!output.stderr) pace.startMs = performance.now() - began;
    output.stderr += text;
    lightFuse();
  });
  const lookout = fs.watch(trap, () => fs.existsSync(sprung) && kill());
  let hung = false;
  const limit = setTimeout(() => {
    hung = true;
    kill();
  }, HANG_MS);

  const [code, signal] = await once(child, "close");
  for (const timer of [fuse, limit]) clearTimeout(timer);
  lookout.close();
  await fs.promises.rm(trap, { recursive: true, maxRetries: 5 });
  if (hung) throw new Error(`The run hung.\n${output.stderr}`);
  // A kill that comes too late leaves an exit code, and is not counted.
  return { ...output, code, pid: child.pid, killed: signal === "SIGKILL" };
}

/** The furthest that any of the supervisor's work had come, going by the store and the branch. */
function phaseOf(round, pid) {
  const facts = round.facts();
  const start = facts.findLastIndex(
    ({ type, holder }) => type === "run.started" && holder.pid === pid,
  );
  if (start < 0) return "starting, before the lease";
  const latest = facts.at(-1).type;
  const landed = facts.filter(({ type }) => type === "attempt.landed").length;
  const own = facts
    .slice(start + 1)
    .filter(({ type }) => type !== "attempt.dropped" && type !== "attempt.returned");
  if (latest === "run.ended") return "closing";
  if (landed === STEPS.length) return "final sweep";
  if (own.length === 0) return "recovering or setting up";
  if (latest === "attempt.verified")
    return round.landings().length > landed
      ? "landing, branch moved"
      : "landing, branch not yet moved";
  const latestByStep = new Map(facts.filter(({ step }) => step).map((fact) => [fact.step, fact]));
  return [...latestByStep.values()].some(({ proposed }) => proposed)
    ? "verifying"
    : "agents at work";
}
