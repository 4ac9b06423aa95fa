// Injects faults of the machine into a run, resumes it whenever it stops, and checks that no finished
// work is lost, that nothing lands twice, and that each stop names a fault that was really there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { processesOf, removeScratch, signalEach } from "../support/scratch.mjs";
import { GIT, Round } from "./round.mjs";

const FAULTS_A_ROUND = 12;
const HANG_MS = 300_000;
/** How soon after SIGTERM a run whose git hangs must have ended. */
const DEAF_MS = 30_000;
/** The folders that each get a small disk of their own, the outer ones first. */
const DISKS = ["repo", "store", "store/worktrees"];

// While the file `words` exists, a git command that has those words fails or hangs, as `how` says.
const GIT_SHIM = `#!/bin/sh
{ read -r words < "$ROUND/words"; } 2> /dev/null || exec ${GIT} "$@"
case " $* " in *" $words "*) ;; *) exec ${GIT} "$@";; esac
read -r how < "$ROUND/how"
case $how in once|after) rm "$ROUND/words" 2> /dev/null || exec ${GIT} "$@";; esac
: > "$ROUND/hit"
[ "$how" != hang ] || exec sleep 600
[ "$how" != after ] || ${GIT} "$@" > /dev/null
echo "fatal: injected failure" >&2
exit 128
`;

const words = fc.constantFrom("add", "write-tree", "commit-tree", "read-tree", "--no-deref");
const fault = (kind, more = {}) =>
  fc.record({ kind: fc.constant(kind), lines: fc.nat(2), delayMs: fc.nat(300), ...more });

const FAULTS = {
  kill: fault("kill"),
  "full disk": fault("full disk", { disk: fc.constantFrom(...DISKS) }),
  "failing git": fault("failing git", { words, how: fc.constantFrom("once", "after", "always") }),
  "hanging git": fault("hanging git", { words, how: fc.constant("hang") }),
  suspension: fault("suspension"),
  "git gc": fault("git gc"),
};

/** What a run may give as its reason for stopping, after each kind of fault. */
const TRUE_REASONS = {
  "full disk": /disk is full|free some disk space/i,
  "failing git": /injected failure/,
  "hanging git": /interrupted|did not finish in time/i,
};

/** Each injects its fault, lifts it again, and resolves to whether the fault met a live run. */
const INJECT = {
  async kill(run) {
    run.child.kill("SIGKILL");
    return (await run.ended).signal === "SIGKILL";
  },

  async "full disk"(run, { disk }, round) {
    const filler = path.join(round.dir, disk, disk === "repo" ? ".git/filler" : "filler");
    assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(2 ** 24)), { code: "ENOSPC" });
    await run.until(run.printed(2), 3000);
    fs.rmSync(filler);
    return true;
  },

  "failing git": (run, fault, round) =>
    withBadGit(run, fault, round, () => fault.how === "always" && run.until(() => false, 3000)),

  "hanging git": (run, fault, round) =>
    withBadGit(run, fault, round, async () => {
      run.child.kill("SIGTERM");
      await run.until(() => false, DEAF_MS);
      assert.ok(run.result, `The run was still there ${DEAF_MS} ms after SIGTERM.`);
    }),

  async suspension(run, { delayMs }) {
    run.child.kill("SIGSTOP");
    await sleep(500 + 3 * delayMs);
    return run.child.kill("SIGCONT");
  },

  async "git gc"(_run, _fault, round) {
    try {
      round.git("gc", "--quiet", "--prune=now");
    } catch (error) {
      // A gc that fails has still pruned, or has lost a race for a lock. Either is a fair fault.
      if (!error.status) throw error;
    }
    return true;
  },
};

async function withBadGit(run, { words, how }, round, afterHit) {
  const file = (name) => path.join(round.dir, name);
  fs.writeFileSync(file("how"), `${how}\n`);
  fs.writeFileSync(file("words"), `${words}\n`);
  await run.until(() => fs.existsSync(file("hit")), HANG_MS);
  const wasHit = fs.existsSync(file("hit"));
  if (wasHit) await afterHit();
  for (const name of ["words", "hit"]) fs.rmSync(file(name), { force: true });
  return wasHit;
}

/** One start of the run. */
class Start {
  stdout = "";
  stderr = "";
  /** Set once the process has ended. */
  result = null;
  /** The kinds of fault that it has been exposed to. */
  kinds = new Set();

  constructor(round) {
    this.child = round.start();
    for (const name of ["stdout", "stderr"])
      this.child[name].setEncoding("utf8").on("data", (text) => (this[name] += text));
    this.ended = once(this.child, "close").then(([code, signal]) => {
      this.result = { code, signal, stdout: this.stdout };
      return this.result;
    });
  }

  /** A condition that holds once `count` more lines of progress have been printed. */
  printed(count) {
    const lines = () => this.stderr.split("\n").length;
    const wanted = lines() + count;
    return () => lines() >= wanted;
  }

  /** Waits for `condition`, for the process to end, or for `limitMs`. */
  async until(condition, limitMs) {
    const deadline = performance.now() + limitMs;
    while (!this.result && !condition() && performance.now() < deadline) await sleep(10);
  }

  requireTrueReason() {
    if (this.result.signal === "SIGKILL" && this.kinds.has("kill")) return;
    const reason = this.stdout
      ? JSON.parse(this.stdout).reason
      : this.stderr.trim().split("\n").at(-1);
    const isTrue = [...this.kinds].some((kind) => TRUE_REASONS[kind]?.test(reason));
    assert.ok(isTrue, `After ${[...this.kinds].join(", ")}, the run stopped with: ${reason}`);
  }
}

/**
 * Goes on until `faults` faults have met a live run, and resolves to how many were of each kind.
 * Full disks need the right to mount, as `unshare -Urm` gives.
 */
export async function surviveFaults({ faults, seed, onRound = () => {} }) {
  const any = fc.noBias(fc.oneof(...Object.values(FAULTS)));
  const tally = { faults: 0, rounds: 0, kinds: {} };
  while (tally.faults < faults) {
    const numRuns = Math.min(FAULTS_A_ROUND, faults - tally.faults);
    const met = await playRound(fc.sample(any, { seed: seed * 100_003 + tally.rounds, numRuns }));
    for (const kind of met) tally.kinds[kind] = (tally.kinds[kind] ?? 0) + 1;
    tally.faults += met.length;
    tally.rounds++;
    onRound(tally);
  }
  return tally;
}

async function playRound(faults) {
  const disks = faults.some(({ disk }) => disk) ? DISKS : [];
  const round = new Round({ gitShim: GIT_SHIM, prepare: (dir) => mount(dir, disks) });
  const log = [];
  const met = [];
  let run = new Start(round);
  const resumeIfStopped = () => {
    if (!run.result || run.result.code === 0) return;
    log.push(`${run.stderr}--- exit ${run.result.code ?? run.result.signal}`);
    run.requireTrueReason();
    round.noteLandings();
    run = new Start(round);
  };
  try {
    for (const fault of faults) {
      do {
        resumeIfStopped();
        await run.until(run.printed(run.stderr ? fault.lines : fault.lines + 1), 5000);
        await run.until(() => false, fault.delayMs);
      } while (run.result && run.result.code !== 0);
      if (run.result) break;
      log.push(`--- after ${run.stderr.split("\n").length - 1} lines: ${JSON.stringify(fault)}`);
      run.kinds.add(fault.kind);
      if (await INJECT[fault.kind](run, fault, round)) met.push(fault.kind);
    }
    while (run.result?.code !== 0) {
      await run.until(() => false, HANG_MS);
      assert.ok(run.result, "The run hung.");
      resumeIfStopped();
    }
    await round.verify(run.result);
    requireNothingLost(round);
  } catch (error) {
    signalEach(processesOf(round.dir), "SIGKILL");
    const story = [...log, run.stderr, error.message].join("\n");
    throw new Error(`A round failed, in ${round.dir}\n${story}`, { cause: error });
  }
  for (const disk of disks.toReversed()) execFileSync("umount", ["-l", path.join(round.dir, disk)]);
  await removeScratch(round.dir);
  return met;
}

function mount(dir, disks) {
  for (const folder of disks.map((disk) => path.join(dir, disk))) {
    fs.mkdirSync(folder, { recursive: true });
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=12m,mode=700", "small", folder]);
  }
}

function requireNothingLost(round) {
  const facts = round.facts();
  const finished = fs.readFileSync(path.join(round.dir, "finished"), "utf8").split("\n");
  for (const [step, number] of finished.filter(Boolean).map((line) => line.split(" "))) {
    const { work } =
      facts.find(
        (fact) =>
          fact.type === "attempt.returned" && fact.step === step && fact.attempt === Number(number),
      ) ?? {};
    assert.ok(work, `The finished work of attempt ${number} of ${step} was not stored.`);
    assert.equal(round.git("show", `${work.commit}:${step}.txt`), "done\n");
  }
  // The agent of "sloppy" is wrong until it is told so.
  const charged = facts.filter(
    ({ type, step, free }) => type === "attempt.refused" && !free && step !== "sloppy",
  );
  assert.deepEqual(charged, [], "A fault cost a step an attempt.");
  round.git("fsck", "--connectivity-only", "--no-dangling", "--no-reflogs");
}
