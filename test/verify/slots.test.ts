import fc from "fast-check";
import { expect, test } from "vitest";
import { Slots } from "../../src/verify/slots.ts";
import { deferred, flush } from "../support/async.ts";

/** Queues a task that runs until the test calls its `resolve` or `reject`. */
function enqueue(slots, label, alone = false, goesFirst = false) {
  const controller = new AbortController();
  const task = { ...deferred(), started: false, cancel: () => controller.abort() };
  const work = () => {
    task.started = true;
    return task.promise;
  };
  task.ended = slots
    .run({ label, alone, goesFirst, signal: controller.signal }, work)
    .catch((error) => error);
  return task;
}

test("a task that must run alone is not overtaken, until it is canceled", async () => {
  const slots = new Slots(2);
  const tasks = [enqueue(slots, "a"), enqueue(slots, "b", true), enqueue(slots, "c")];
  await flush();
  expect(tasks.map(({ started }) => started)).toEqual([true, false, false]);

  tasks[1].cancel();
  expect(await tasks[1].ended).toMatchObject({ name: "AbortError" });
  await flush();
  expect(tasks.map(({ started }) => started)).toEqual([true, false, true]);
});

test("tasks that go first run in a row, and those that they passed then share the slots", async () => {
  const slots = new Slots(2);
  const tasks = [false, true, false, true, false].map((is, at) => enqueue(slots, `t${at}`, is, is));
  for (const next of [0, 1, 3]) {
    await flush();
    expect([tasks[next].started, tasks[2].started]).toEqual([true, false]);
    tasks[next].resolve();
  }
  await flush();
  expect(tasks.every(({ started }) => started)).toBe(true);
});

test("a canceled task keeps its slot until it has ended, and a failure frees the slot", async () => {
  const slots = new Slots(1);
  const [first, second] = [enqueue(slots, "a"), enqueue(slots, "b")];
  await flush();
  first.cancel();
  await flush();
  expect(second.started).toBe(false);

  first.reject(new Error("killed"));
  second.resolve(7);
  expect(await first.ended).toMatchObject({ message: "killed" });
  expect(await second.ended).toMatchObject({ value: 7 });
});

test("tasks start in order, fill the slots, and learn which others ran beside them", async () => {
  async function check(size, wishes, choices) {
    const slots = new Slots(size);
    const tasks = wishes.map((alone, index) => {
      const label = `t${index}`;
      return Object.assign(enqueue(slots, label, alone), { label, alone, beside: new Set() });
    });
    const unfinished = new Set(tasks);
    for (const choice of choices.slice(0, tasks.length)) {
      await flush();
      const running = [...unfinished].filter(({ started }) => started);
      expect(running).toEqual([...unfinished].slice(0, running.length));
      const firstAlone = [...unfinished].findIndex(({ alone }) => alone);
      const mayShare = firstAlone < 0 ? unfinished.size : Math.max(firstAlone, 1);
      expect(running).toHaveLength(Math.min(size, mayShare));
      for (const task of running)
        for (const other of running) if (other !== task) task.beside.add(other.label);

      const task = running[choice % running.length];
      unfinished.delete(task);
      task.resolve(task.label);
      expect(await task.ended).toEqual({ value: task.label, concurrent: task.beside });
    }
  }
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 4 }),
    fc.array(fc.constantFrom(false, false, false, true), { maxLength: 10 }),
    fc.array(fc.nat(), { minLength: 10, maxLength: 10 }),
    check,
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("a task of low priority waits for idle time, gives way, and starts again", async () => {
  const slots = new Slots(1);
  const first = enqueue(slots, "a");
  const starts = [];
  const work = (signal) => {
    const start = deferred();
    starts.push(start);
    signal.addEventListener("abort", () => start.resolve("cut short"));
    return start.promise;
  };
  const request = { label: "low", alone: false, signal: new AbortController().signal };
  const low = slots.runWhenIdle(request, work);
  const second = enqueue(slots, "b");
  first.resolve();
  await flush();
  expect([second.started, starts.length]).toEqual([true, 0]);

  second.resolve();
  await flush();
  const third = enqueue(slots, "c");
  await flush();
  expect([third.started, starts.length]).toEqual([true, 1]);

  third.resolve();
  await flush();
  starts[1].resolve("whole");
  expect((await low).value).toBe("whole");
});
