import { expect, test } from "vitest";
import { Availability } from "../../src/rules/availability.ts";

const HOUR = 3_600_000;
const NOTHING = { costUsd: null, tokens: null, ms: 0 };
const limit = (resetsAt) => ({ kind: "usage-limit", message: "Out of credit", resetsAt });

function given(settings = {}, spendByAgent = {}) {
  const availability = new Availability({ agents: {}, limitWait: 12 * HOUR, ...settings });
  const state = {
    spend: NOTHING,
    spendByAgent: new Map(Object.entries(spendByAgent)),
    updatedAt: 0,
  };
  return {
    observe: (agent, excuse, now) => availability.observe(agent, excuse, now),
    choose: (now, chain = ["main", "spare"]) => availability.choose(chain, state, now),
  };
}

test("with no reset time the wait triples up to 15 minutes, and a success starts it afresh", () => {
  const { observe } = given();
  let now = 0;
  const wait = () => {
    const from = now;
    now = observe("main", limit(), now);
    return (now - from) / 1000;
  };
  expect(Array.from({ length: 7 }, wait)).toEqual([5, 15, 45, 135, 405, 900, 900]);
  observe("main", null, now);
  expect(wait()).toBe(5);
});

test("attempts that were under way neither lengthen a rest nor end it", () => {
  const { observe, choose } = given();
  observe("main", limit(), 0);
  observe("main", limit(), 1);
  observe("main", null, 2);
  expect(choose(3, ["main"])).toEqual({ retryAt: 5000 });
});

test("a reset time that has passed still gives a pause", () => {
  expect(given().observe("main", limit(1), HOUR)).toBe(HOUR + 5000);
});

test("a fallback stands in only until the reset, and with both out the earlier reset counts", () => {
  const { observe, choose } = given();
  observe("main", limit(2 * HOUR), 0);
  expect(choose(1)).toEqual({ agent: "spare" });
  observe("spare", limit(HOUR), 1);
  expect(choose(2)).toEqual({ retryAt: HOUR });
  expect(choose(2 * HOUR)).toEqual({ agent: "main" });
});

test("back-offs in a row count together against limit-wait", () => {
  const { observe, choose } = given({ limitWait: 19_000 });
  observe("main", limit(), observe("main", limit(), 0));
  expect(choose(5001, ["main"]).obstacle).toMatch(
    /^Out of credit\. The agent main .*00:00:20.*limit-wait of 19s/,
  );
});

test("an unusable agent hands over to its fallback, but an unusable reviewer stops all work", () => {
  const { observe, choose } = given({ reviewer: "judge" });
  const unusable = { kind: "unusable", message: "Too large" };
  observe("main", unusable, 0);
  expect(choose(1)).toEqual({ agent: "spare" });
  observe("judge", unusable, 1);
  expect(choose(2)).toEqual({ obstacle: "judge cannot be used. Too large." });
});

test("a wait ends when the run's time is up", () => {
  const { observe, choose } = given({ maxTime: HOUR });
  observe("main", limit(2 * HOUR), 0);
  expect(choose(1, ["main"])).toEqual({ retryAt: HOUR });
  expect(choose(HOUR).obstacle).toContain("The run has spent 1h, and its max-time is 1h");
});

test.for([
  [{ maxCost: 0.004 }, { costUsd: 0.004 }, "$0.0040, and its max-cost is $0.0040"],
  [{ maxTokens: 10 }, { tokens: 11 }, "11 tokens, and its max-tokens is 10"],
  [{ maxTime: HOUR }, { ms: HOUR }, "1h, and its max-time is 1h"],
])(
  "an agent's cap %j stops that agent alone, and every obstacle is named",
  ([cap, spent, words]) => {
    const { observe, choose } = given(
      { agents: { main: cap } },
      { main: { ...NOTHING, ...spent } },
    );
    expect(choose(0)).toEqual({ agent: "spare" });
    observe("spare", limit(13 * HOUR), 0);
    expect(choose(1).obstacle).toContain(`The agent main has spent ${words}`);
    expect(choose(1).obstacle).toContain("The agent spare cannot be tried again");
  },
);
