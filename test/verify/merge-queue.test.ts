// The merge queue and its batches, with fake commits. queue.test.ts tests them through whole runs.
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Batch } from "../../src/verify/batch.ts";
import { MergeQueue } from "../../src/verify/merge-queue.ts";
import { checkNeighbours, prefetchNeighbours } from "../../src/verify/neighbour-checks.ts";
import { deferred, flush } from "../support/async.ts";

afterEach(() => vi.useRealTimers());

const checkOf = (id) => ({ kind: "command", command: String(id) });
const idsIn = (commit) => commit.split("+").slice(1);
const range = (length) => Array.from({ length }, (_, index) => `s${index}`);

/**
 * A queue on a fake branch. A commit is named by the candidates that it holds, such as "base+a+b".
 * A candidate's check is named as it is, and passes on a commit that holds it and none that `breaks`
 * it. `delay(what)` may return a promise, to hold back a call such as "stage a" or "judge b".
 */
function queueWith(depth, delay = () => {}) {
  const branch = { tip: "base" };
  const [prefetches, outcomes] = [[], []];
  const [candidates, runs] = [new Map(), new Set()];
  const passes = (id, commit) =>
    idsIn(commit).includes(id) &&
    !idsIn(commit).some((other) => candidates.get(other).breaks?.includes(id));
  async function run(commit, check, signal, base) {
    runs.add(`${check.command} ${commit} ${base}`);
    await delay(`check ${check.command}`);
    return { check, passed: !signal.aborted && passes(check.command, commit) };
  }
  const checks = { sample: run, confirm: run };
  const verifier = {
    async stage(candidate, parent) {
      await delay(`stage ${candidate.id}`);
      if (candidate.fate === "throws") throw new Error("git failed");
      if (candidate.fate === "conflicts") return { refusal: { reason: "conflict", collided: [] } };
      return { candidate, parent, commit: `${parent}+${candidate.id}` };
    },
    prefetch({ candidate, commit }, signal) {
      prefetches.push({ commit, signal });
      run(commit, checkOf(candidate.id), signal);
    },
    async judge({ candidate, parent, commit }, signal) {
      await delay(`judge ${candidate.id}`);
      signal.throwIfAborted();
      if (candidate.fate === "fails" || !passes(candidate.id, commit))
        return { refusal: { reason: "check", parent } };
      return { verification: { commit, parent, results: [] } };
    },
    newBatch: () => new Batch([]),
    prefetchBatch: (batch, signal) => void prefetchNeighbours(checks, batch, signal),
    async judgeBatch(batch, suspected, signal) {
      const { broken, breakers } = await checkNeighbours(checks, batch, suspected, signal);
      const ids = broken.map(({ check }) => check.command);
      const refusal = { reason: `broke ${ids}`, parent: batch.last.parent };
      return {
        results: [],
        ...(ids.length > 0 && { breakage: { checks: ids, breakers, refusal } }),
      };
    },
  };
  const queue = new MergeQueue(verifier, () => branch.tip, depth);

  /**
   * `began` is the tip that the candidate's agent saw. `ended` resolves to undefined, or to the error
   * with which the submission failed.
   */
  function submit(id, { began = "base", ...more } = {}) {
    const controller = new AbortController();
    const neighbourChecks = () => idsIn(branch.tip).slice(idsIn(began).length).map(checkOf);
    const candidate = { id, step: { id }, checks: [checkOf(id)], agentMs: 0, neighbourChecks };
    candidates.set(id, Object.assign(candidate, more));
    async function conclude({ refusal, verification }) {
      await delay(`conclude ${id}`);
      controller.signal.throwIfAborted();
      const { parent = branch.tip } = refusal ?? verification;
      if (parent !== branch.tip) throw new Error(`${id} was not judged on the tip`);
      outcomes.push([id, refusal?.reason ?? "landed"]);
      branch.tip = verification?.commit ?? branch.tip;
      // As in a run, a candidate's signal aborts once its attempt has ended.
      queueMicrotask(() => controller.abort());
    }
    const ended = queue.submit(candidate, controller.signal, conclude).catch((error) => error);
    return { ended, cancel: () => controller.abort() };
  }
  const speculating = () =>
    prefetches.flatMap(({ commit, signal }) => (signal.aborted ? [] : commit));
  const refused = () => outcomes.filter(([, outcome]) => outcome !== "landed");
  return { queue, branch, prefetches, outcomes, runs, submit, speculating, refused };
}

/** A queue whose verifier gives no result for a candidate until `finish(id)` is called. */
function pausedQueue(depth) {
  const pauses = {};
  const pauseOf = (what) => (pauses[what] ??= deferred());
  return {
    ...queueWith(depth, (what) => what.startsWith("judge") && pauseOf(what).promise),
    async finish(...ids) {
      for (const id of ids) pauseOf(`judge ${id}`).resolve();
      await flush();
    },
  };
}

/** A queue that may wait, after 16 landings. Its next candidates have all those as neighbours. */
async function widePlan() {
  const world = queueWith(4);
  await Promise.all(range(16).map((id) => world.submit(id).ended));
  world.outcomes.length = 0;
  world.runs.clear();
  world.queue.allowWaiting(true);
  return world;
}

test("checks start early on a stack of candidates, as deep as the queue allows", async () => {
  const { queue, submit, prefetches, runs, finish, speculating } = pausedQueue(3);
  for (const id of ["a", "b", "c", "d"]) submit(id);
  await flush();

  expect(queue.steps).toEqual(["a", "b", "c", "d"]);
  expect(speculating()).toEqual(["base+a", "base+a+b", "base+a+b+c"]);
  expect(runs, "the neighbours' checks start early too").toContain("a base+a+b+c undefined");

  await finish("a");
  expect(speculating()).toEqual(["base+a+b", "base+a+b+c", "base+a+b+c+d"]);
  expect(prefetches, "no check is started twice").toHaveLength(4);
});

test("a candidate whose checks end first still waits for those ahead", async () => {
  const { submit, outcomes, branch, finish } = pausedQueue(2);
  submit("a");
  submit("b");
  await finish("b");
  expect(outcomes).toEqual([]);
  await finish("a");
  expect(branch.tip).toBe("base+a+b");
});

test("when the head fails, checks that include it are stopped and restarted without it", async () => {
  const { submit, finish, speculating } = pausedQueue(3);
  submit("a", { fate: "fails" });
  submit("b");
  submit("c");
  await flush();
  await finish("a");
  expect(speculating()).toEqual(["base+b", "base+b+c"]);
});

test("a conflicting candidate is left out of the stack, and refused only at the head", async () => {
  const { submit, outcomes, finish, speculating } = pausedQueue(3);
  submit("a");
  submit("b", { fate: "conflicts" });
  submit("c");
  await flush();
  expect(speculating()).toEqual(["base+a", "base+a+c"]);
  expect(outcomes).toEqual([]);

  await finish("a", "c");
  expect(outcomes).toEqual([
    ["a", "landed"],
    ["b", "conflict"],
    ["c", "landed"],
  ]);
});

test("a canceled candidate leaves at once, and those behind it are stacked again", async () => {
  const { queue, submit, speculating } = pausedQueue(3);
  const [, second] = ["a", "b", "c"].map((id) => submit(id));
  await flush();
  second.cancel();

  expect(await second.ended).toMatchObject({ name: "AbortError" });
  await flush();
  expect(queue.length).toBe(2);
  expect(speculating()).toEqual(["base+a", "base+a+c"]);
});

test("an error in staging fails its own submission, and the queue goes on", async () => {
  const { submit, branch, finish } = pausedQueue(3);
  submit("a");
  const broken = submit("b", { fate: "throws" });
  submit("c");
  await finish("a", "c");
  expect(await broken.ended).toMatchObject({ message: "git failed" });
  expect(branch.tip).toBe("base+a+c");
});

test("a batch waits for more only while it may, and its neighbours see all its changes", async () => {
  const { queue, submit, outcomes, runs, branch } = await widePlan();
  const base = branch.tip;
  submit("a");
  submit("b");
  await flush();
  expect(outcomes).toEqual([]);

  queue.allowWaiting(false);
  await flush();
  expect(branch.tip).toBe(`${base}+a+b`);
  expect([...runs].filter((run) => run.startsWith("s0 "))).toEqual([`s0 ${branch.tip} ${base}`]);
});

test("the neighbours' checks of a batch that is not full start early once no agent is at work", async () => {
  const { queue, submit, runs, finish, branch } = pausedQueue(4);
  for (const id of range(16)) submit(id);
  await finish(...range(16));
  runs.clear();
  submit("a");
  await flush();
  const early = `s0 ${branch.tip}+a undefined`;
  expect(runs).not.toContain(early);

  queue.expectMore(false);
  await flush();
  expect(runs).toContain(early);
});

test("a batch gives up on a straggler after half the time of its slowest agent", async () => {
  const { submit, outcomes } = await widePlan();
  vi.useFakeTimers();
  submit("a", { agentMs: 60_000 });
  await vi.advanceTimersByTimeAsync(29_000);
  expect(outcomes).toEqual([]);
  await vi.advanceTimersByTimeAsync(2000);
  expect(outcomes).toEqual([["a", "landed"]]);
});

test("a failure of its own is refused at once, and one that the batch causes ends the batch", async () => {
  const { submit, outcomes } = await widePlan();
  submit("a", { breaks: ["c"] });
  await submit("b", { fate: "fails" }).ended;
  expect(outcomes).toEqual([["b", "check"]]);
  await submit("c").ended;
  expect(outcomes.slice(1)).toEqual([
    ["a", "landed"],
    ["c", "check"],
  ]);
});

test("each breaker in a batch is refused, and told all that it broke", async () => {
  const { queue, submit, refused, branch } = await widePlan();
  const breaks = { b: ["s1", "s2"], d: ["s1"], f: ["c"] };
  const all = [..."abcdefg"].map((id) => submit(id, { breaks: breaks[id] }).ended);
  queue.allowWaiting(false);
  await Promise.all(all);

  expect(Object.fromEntries(refused())).toEqual({ b: "broke s1,s2", d: "broke s1", f: "broke c" });
  expect(idsIn(branch.tip).slice(16)).toEqual([..."aceg"]);
});

test("in any order of events, exactly the sound candidates land, each judged on the real tip", async () => {
  const candidate = fc.record({
    fate: fc.constantFrom(...Array(8).fill("passes"), "breaks", "fails", "conflicts", "throws"),
    isCanceled: fc.constantFrom(...Array(7).fill(false), true),
    victim: fc.nat(),
  });

  async function check(scheduler, candidates, depth, mayWait) {
    let isScheduled = false;
    const later = (what) => isScheduled && scheduler.schedule(Promise.resolve(), what);
    const { queue, submit, branch, outcomes, speculating } = queueWith(depth, later);
    await Promise.all(range(8).map((id) => submit(id).ended));
    outcomes.length = 0;
    isScheduled = true;
    queue.allowWaiting(mayWait);

    // A breaker's victim is a step that has landed, or a sound candidate that is ahead of it.
    const victims = range(8);
    const expected = {};
    const submissions = candidates.map(async ({ fate, isCanceled, victim }, index) => {
      const id = `c${index}`;
      await later(`submit ${id}`);
      const breaks = fate === "breaks" ? [victims[victim % victims.length]] : [];
      const outcome = { passes: "landed", breaks: `broke ${breaks}`, fails: "check" };
      expected[id] = { ...outcome, conflicts: "conflict", throws: "git failed" }[fate];
      const { ended, cancel } = submit(id, { fate, breaks });
      if (fate === "passes" && !isCanceled) victims.push(id);
      if (Object.keys(expected).length === candidates.length) queue.allowWaiting(false);
      if (isCanceled) later(`cancel ${id}`).then(cancel);
      return { id, isCanceled, error: await ended };
    });
    const ends = await scheduler.waitFor(Promise.all(submissions));
    await scheduler.waitIdle();

    for (const { id, isCanceled, error } of ends) {
      const concluded = outcomes.filter(([other]) => other === id).map(([, outcome]) => outcome);
      if (isCanceled && error?.name === "AbortError") expect(concluded).toEqual([]);
      else expect(error ? [error.message] : concluded).toEqual([expected[id]]);
    }
    const landed = outcomes.flatMap(([id, outcome]) => (outcome === "landed" ? id : []));
    expect(idsIn(branch.tip).slice(8)).toEqual(landed);
    expect(queue.length).toBe(0);
    expect(speculating(), "checks left running").toEqual([]);
  }
  const candidates = fc.array(candidate, { minLength: 1, maxLength: 14, size: "max" });
  const depth = fc.integer({ min: 1, max: 6 });
  await fc.assert(fc.asyncProperty(fc.scheduler(), candidates, depth, fc.boolean(), check), {
    seed: 1,
    numRuns: 150,
  });
});

test("whatever the timing, a step's check runs a few times in the queue, with any number of jobs", {
  tags: "slow",
}, async () => {
  async function check(jobs, checkMs, agentTimes) {
    vi.useFakeTimers();
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const world = queueWith(jobs, (what) => what.startsWith("judge") && sleep(checkMs));
    const waiting = agentTimes.map((agentMs, index) => ({ id: `s${index}`, agentMs }));
    async function work() {
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        const began = world.branch.tip;
        await sleep(next.agentMs);
        world.submit(next.id, { began, agentMs: next.agentMs });
      }
    }
    world.queue.allowWaiting(true);
    Promise.all(range(jobs).map(work)).then(() => world.queue.allowWaiting(false));
    await vi.runAllTimersAsync();

    expect(idsIn(world.branch.tip)).toHaveLength(agentTimes.length);
    // The target is 8, of which one run comes before the agent and one in the final sweep.
    expect(world.runs.size / agentTimes.length).toBeLessThanOrEqual(8 - 2);
  }
  const agentTimes = fc.array(fc.integer({ min: 1, max: 600_000 }), {
    minLength: 64,
    maxLength: 64,
  });
  const [jobs, checkMs] = [fc.integer({ min: 1, max: 64 }), fc.constantFrom(1, 30_000, 900_000)];
  await fc.assert(fc.asyncProperty(jobs, checkMs, agentTimes, check), { seed: 1, numRuns: 12 });
});
