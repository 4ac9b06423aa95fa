// The merge queue alone, with a fake verifier. queue.test.ts tests it through whole runs.
import fc from "fast-check";
import { expect, test } from "vitest";
import { MergeQueue } from "../../src/verify/merge-queue.ts";
import { deferred, flush } from "../support/async.ts";

/**
 * A queue on a fake branch. A commit is named by the candidates that it holds, such as "base+a+b".
 * `delay(what)` may return a promise, to hold back a call such as "stage a" or "judge b".
 */
function queueWith(depth, delay) {
  const branch = { tip: "base" };
  const prefetches = [];
  const outcomes = [];
  const judged = [];
  const verifier = {
    async stage(candidate, parent) {
      await delay(`stage ${candidate.id}`);
      if (candidate.fate === "throws") throw new Error("git failed");
      if (candidate.fate === "conflicts") return { refusal: "conflict" };
      return { candidate, parent, commit: `${parent}+${candidate.id}` };
    },
    prefetch({ commit }, ahead, signal) {
      prefetches.push({ commit, ahead: ahead.map(({ id }) => id), signal });
    },
    async judge({ candidate, parent, commit }, signal) {
      judged.push({ parent, tip: branch.tip });
      await delay(`judge ${candidate.id}`);
      signal.throwIfAborted();
      return candidate.fate === "fails" ? { refusal: "check" } : { commit };
    },
  };
  const queue = new MergeQueue(verifier, () => branch.tip, depth);

  /** `ended` resolves to undefined, or to the error with which the submission failed. */
  function submit(id, fate = "passes") {
    const controller = new AbortController();
    const conclude = ({ refusal, commit }) => {
      outcomes.push([id, refusal ?? "landed"]);
      branch.tip = commit ?? branch.tip;
    };
    const ended = queue.submit({ id, fate }, controller.signal, conclude).catch((error) => error);
    return { ended, cancel: () => controller.abort() };
  }
  const speculating = () =>
    prefetches.flatMap(({ commit, signal }) => (signal.aborted ? [] : commit));
  return { queue, branch, prefetches, outcomes, judged, submit, speculating };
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

test("checks start early on a stack of candidates, as deep as the queue allows", async () => {
  const { queue, submit, prefetches, judged, finish, speculating } = pausedQueue(3);
  for (const id of ["a", "b", "c", "d"]) submit(id);
  await flush();

  expect(queue.length).toBe(4);
  expect(prefetches).toMatchObject([
    { commit: "base+a", ahead: [] },
    { commit: "base+a+b", ahead: ["a"] },
    { commit: "base+a+b+c", ahead: ["a", "b"] },
  ]);
  expect(judged).toHaveLength(1);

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
  submit("a", "fails");
  submit("b");
  submit("c");
  await flush();
  await finish("a");
  expect(speculating()).toEqual(["base+b", "base+b+c"]);
});

test("a conflicting candidate is left out of the stack, and refused only at the head", async () => {
  const { submit, outcomes, finish, speculating } = pausedQueue(3);
  submit("a");
  submit("b", "conflicts");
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
  const broken = submit("b", "throws");
  submit("c");
  await finish("a", "c");
  expect(await broken.ended).toMatchObject({ message: "git failed" });
  expect(branch.tip).toBe("base+a+c");
});

test("in any order of events, the passing candidates land in order, each judged on the real tip", async () => {
  const candidate = fc.record({
    fate: fc.constantFrom("passes", "passes", "passes", "fails", "conflicts", "throws"),
    isCanceled: fc.constantFrom(false, false, false, true),
  });

  async function check(scheduler, candidates, depth) {
    const later = (what) => scheduler.schedule(Promise.resolve(), what);
    const { queue, submit, branch, outcomes, judged, speculating } = queueWith(depth, later);
    const arrivals = [];
    const submissions = candidates.map(async ({ fate, isCanceled }, id) => {
      await later(`submit ${id}`);
      arrivals.push(id);
      const { ended, cancel } = submit(id, fate);
      if (isCanceled) later(`cancel ${id}`).then(cancel);
      return ended;
    });
    const errors = await scheduler.waitFor(Promise.all(submissions));
    await scheduler.waitIdle();

    const concluded = arrivals.filter((id) => errors[id] === undefined);
    expect(outcomes.map(([id]) => id)).toEqual(concluded);
    const passing = concluded.filter((id) => candidates[id].fate === "passes");
    expect(branch.tip).toBe(["base", ...passing].join("+"));
    for (const [id, { fate, isCanceled }] of candidates.entries())
      if (!isCanceled) expect(concluded.includes(id)).toBe(fate !== "throws");
    for (const { parent, tip } of judged) expect(parent).toBe(tip);
    expect(queue.length).toBe(0);
    expect(speculating(), "checks left running").toEqual([]);
  }
  const candidates = fc.array(candidate, { minLength: 1, maxLength: 8 });
  const depth = fc.integer({ min: 1, max: 4 });
  await fc.assert(fc.asyncProperty(fc.scheduler(), candidates, depth, check), {
    seed: 1,
    numRuns: 200,
  });
});
