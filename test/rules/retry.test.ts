import fc from "fast-check";
import { expect, test } from "vitest";
import { afterRefusal } from "../../src/rules/retry.ts";

/**
 * Refuses one attempt after another, until the step fails or is held for a person. Returns the
 * fact for each. A refusal's `signature` stands for the attempt's change and its failure.
 */
function refuseInTurn(allowed, attempts) {
  const record = { used: 0, attempts: [] };
  const facts = [];
  for (const { kind = "check", signature, report = {}, fannedOut = false } of attempts) {
    const attempt = { step: "a", number: facts.length + 1, report, fannedOut, end: null };
    const refusal = { kind, signature, reason: "It failed.", detail: "" };
    record.attempts.push(attempt);
    facts.push(afterRefusal(record, attempt, refusal, allowed));
    if (outcomeOf(facts.at(-1)) !== "retry") break;
    attempt.end = { as: "refused", refusal };
    if (!fannedOut) record.used++;
  }
  return facts;
}

function outcomeOf({ type, last }) {
  if (type === "attempt.held") return "hold";
  return last ? "fail" : "retry";
}

const GUARD = { kind: "guard" };

test.for([
  ["a step fails on its last attempt", [{}, {}, {}], "retry retry fail"],
  ["a blocked agent gets no retry", [{ kind: "blocked" }], "fail"],
  ["a test edit is retried, then held for a person", [GUARD, GUARD, GUARD], "retry retry hold"],
  ["an explained test edit is held at once", [{ ...GUARD, report: { test_change: "x" } }], "hold"],
  ["an explanation excuses no failed check", [{ report: { test_change: "x" } }], "retry"],
  ["a fanned-out attempt is not the last", [{}, {}, { fannedOut: true }], "retry retry retry"],
])("of three attempts: %s", ([, attempts, outcomes]) => {
  expect(refuseInTurn(3, attempts).map(outcomeOf).join(" ")).toBe(outcomes);
});

test("a step stops at its limit or at three like results in a row, whichever comes first", () => {
  function check(allowed, signatures) {
    const facts = refuseInTurn(
      allowed,
      signatures.map((signature) => ({ signature })),
    );
    const third = signatures.findIndex(
      (signature, at) =>
        signature && signature === signatures[at - 1] && signature === signatures[at - 2],
    );
    const loops = third >= 0 && third < allowed;
    expect(facts).toHaveLength(loops ? third + 1 : allowed);
    expect(facts.at(-1).last).toBe(true);
    expect(facts.at(-1).refusal.reason.includes("the same result")).toBe(loops);
  }
  const signatures = fc.array(fc.constantFrom("x", "y", undefined), { minLength: 8, maxLength: 8 });
  fc.assert(fc.property(fc.integer({ min: 1, max: 8 }), signatures, check), {
    seed: 1,
    numRuns: 300,
  });
});
