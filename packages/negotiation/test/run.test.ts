import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { builtInSpeaker } from "../src/index.ts";
import { connect, market, scratchFile } from "./market.ts";

const never = () => new Promise(() => {});

test("one slow speaker holds up no other, and a correction ends it", async () => {
  const { host, buyer, deal, sibling } = market();
  const signals = [];
  const speaker = (context, signal) =>
    context.counterpart.principal === "seller" && signals.push(signal)
      ? never()
      : builtInSpeaker(context);
  const running = host.run({ speaker });
  await vi.waitUntil(() => buyer.deal(sibling).state === "agreed", 20_000);
  expect(signals.map(({ aborted }) => aborted)).toEqual([false]);
  buyer.decide(deal, "stop");
  await running;
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  expect(buyer.deal(deal)).toMatchObject({ state: "paused", turns: [] });
});

test("a speaker that misses its deadline three times pauses its deal, until a wake", async () => {
  const { host, buyer, deal } = market();
  const speaker = vi.fn(never);
  await host.run({ speaker, deadlineMs: 5 });
  expect(speaker).toHaveBeenCalledTimes(6);
  expect(buyer.deal(deal)).toMatchObject({
    state: "paused",
    reason: expect.stringMatching(/no reply within/),
  });
  buyer.wake();
  await host.run();
  expect(buyer.deal(deal).state).toBe("agreed");
});

test("two runs at once open each deal once, and think about each turn once", async () => {
  const file = scratchFile();
  const { host, buyer, seller, rival } = market("mandate", { file, open: false });
  const speaker = vi.fn(async (context) => setImmediate(builtInSpeaker(context)));
  const holder = (id) => ({ id, isAlive: () => true });
  await Promise.all(
    [host, connect(file).host].map((one, index) =>
      one.run({ speaker, holder: holder(`${index}`) }),
    ),
  );
  const deals = new Map(
    [buyer, seller, rival].flatMap((who) => who.deals()).map((deal) => [deal.id, deal]),
  );
  expect([...deals.values()].map(({ state }) => state)).toEqual(["agreed", "agreed", "declined"]);
  expect(speaker).toHaveBeenCalledTimes([...deals.values()].flatMap(({ turns }) => turns).length);
});

test("a claim counts only while its holder lives, even if this process has its pid", async () => {
  const { host, buyer, deal } = market();
  const stop = new AbortController();
  const holder = { id: `${process.pid} earlier`, isAlive: () => true };
  const hung = host.run({ speaker: never, holder, signal: stop.signal });
  await host.run({ holder: { id: "patient", isAlive: () => true } });
  expect(buyer.deal(deal).turns).toEqual([]);
  await host.run();
  expect(buyer.deal(deal).state).toBe("agreed");
  stop.abort();
  await hung;
});

test("an idle run that follows takes up what another connection adds", async () => {
  const file = scratchFile();
  const { host, mandate } = market("mandate", { file });
  await host.run();
  const stop = new AbortController();
  const following = host.run({ follow: true, signal: stop.signal });
  const newcomer = connect(file).host.as("newcomer");
  newcomer.add(mandate("newcomer"));
  await vi.waitUntil(() => newcomer.inbox().approvals.length === 1, 20_000);
  stop.abort();
  await following;
});
