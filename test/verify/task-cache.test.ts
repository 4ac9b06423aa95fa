import fc from "fast-check";
import { expect, test } from "vitest";
import { TaskCache } from "../../src/verify/task-cache.ts";
import { deferred, flush } from "../support/async.ts";

/** A cache whose `tasks` run until the test settles them. `ask` waits for the key "k". */
function manualCache() {
  const cache = new TaskCache(4);
  const tasks = [];
  function start(signal) {
    tasks.push({ ...deferred(), signal });
    return tasks.at(-1).promise;
  }
  function ask() {
    const controller = new AbortController();
    const result = cache.get("k", controller.signal, start).catch((error) => error);
    return { result, cancel: () => controller.abort() };
  }
  return { cache, tasks, ask };
}

test("callers share one task, which goes on while any of them waits", async () => {
  const { tasks, ask } = manualCache();
  const [first, second] = [ask(), ask()];
  first.cancel();
  expect(await first.result).toMatchObject({ name: "AbortError" });
  expect(tasks[0].signal.aborted).toBe(false);

  tasks[0].resolve("passed");
  expect(await second.result).toBe("passed");
  expect(await ask().result).toBe("passed");
  expect(tasks).toHaveLength(1);
});

test("a task that nobody waits for is stopped, and its late result is never used", async () => {
  const { tasks, ask } = manualCache();
  const first = ask();
  first.cancel();
  await first.result;
  expect(tasks[0].signal.aborted).toBe(true);

  const second = ask();
  tasks[0].resolve("cut short");
  await flush();
  const third = ask();
  tasks[1].resolve("passed");
  expect([await second.result, await third.result]).toEqual(["passed", "passed"]);
  expect(tasks).toHaveLength(2);
});

test("an error reaches every caller, and is not cached", async () => {
  const { tasks, ask } = manualCache();
  const callers = [ask(), ask()];
  const error = new Error("no worktree");
  tasks[0].reject(error);
  for (const { result } of callers) expect(await result).toBe(error);

  const again = ask();
  tasks[1].resolve("passed");
  expect(await again.result).toBe("passed");
});

test("the cache is not idle until a stopped task has really ended", async () => {
  const { cache, tasks, ask } = manualCache();
  ask().cancel();
  const idle = cache.idle().then(() => "idle");
  expect(await Promise.race([idle, flush().then(() => "busy")])).toBe("busy");
  tasks[0].reject(new Error("killed"));
  expect(await idle).toBe("idle");
});

test("forgetting a result leaves a newer one in place", async () => {
  const { cache, tasks, ask } = manualCache();
  cache.set("k", "new");
  cache.forget("k", "old");
  expect(await ask().result).toBe("new");
  cache.forget("k", "new");
  ask();
  expect(tasks).toHaveLength(1);
});

test("exactly the most recently used results are kept", async () => {
  async function check(capacity, keys) {
    const cache = new TaskCache(capacity);
    let recent = [];
    for (const key of keys) {
      let started = false;
      const value = await cache.get(key, new AbortController().signal, async () => {
        started = true;
        return key.toUpperCase();
      });
      expect([value, started]).toEqual([key.toUpperCase(), !recent.includes(key)]);
      recent = [key, ...recent.filter((other) => other !== key)].slice(0, capacity);
    }
  }
  const keys = fc.array(fc.constantFrom(..."abcde"), { maxLength: 30, size: "max" });
  await fc.assert(fc.asyncProperty(fc.integer({ min: 1, max: 4 }), keys, check), { seed: 1 });
});
