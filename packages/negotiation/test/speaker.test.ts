import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Host, openDatabase } from "../src/index.ts";

async function bargain(...limits) {
  const host = new Host(openDatabase(new DatabaseSync(":memory:")));
  for (const [index, name] of ["buyer", "seller"].entries())
    host
      .as(name)
      .add({ name: "port", networks: ["tools"], intent: "Port a tool", limits: limits[index] });
  await host.run();
  return host.as("buyer").deals()[0];
}

const VALUES = [-7, -1.5, 0, 0.001, 1, 2, 19.99, 20, 3013, 1e9];
const allows = ({ min = -Infinity, max = Infinity, oneOf }, value) =>
  oneOf?.includes(value) ?? (value >= min && value <= max);

const limit = fc
  .tuple(
    fc.subarray(VALUES, { minLength: 1, maxLength: 5 }),
    fc.constantFrom("min", "max", "both", "oneOf"),
    fc.nat(9),
  )
  .map(([values, kind, pick]) => {
    const [min, max] = [values[0], values.at(-1)];
    const bounds = { min: { min }, max: { max }, both: { min, max }, oneOf: { oneOf: values } }[
      kind
    ];
    return pick < values.length ? { ...bounds, ideal: values[pick] } : bounds;
  });

test("it agrees exactly when the limits overlap, whatever their shape", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.tuple(limit, limit), { minLength: 1, maxLength: 2 }),
    async (terms) => {
      const sideOf = (side) =>
        Object.fromEntries(terms.map((pair, index) => [`term${index}`, pair[side]]));
      const deal = await bargain(sideOf(0), sideOf(1));
      const overlap = terms.every((pair) =>
        VALUES.some((value) => pair.every((one) => allows(one, value))),
      );
      expect(deal.state).toBe(overlap ? "agreed" : "declined");
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.SPEAKER_CASES ?? 100) });
});

test("it opens at its ideal, or short of its limit, and meets the other side in between", async () => {
  const deal = await bargain({ price: { max: 4000 } }, { price: { min: 3000, ideal: 6000 } });
  expect(deal.turns.slice(0, 2).map(({ terms }) => terms.price)).toEqual([3000, 6000]);
  expect(deal.terms.price).toBeGreaterThan(3000);
  expect(deal.terms.price).toBeLessThan(4000);
});

test("a term may be named like a member of every object", async () => {
  const limits = { constructor: { oneOf: ["a"] }, toString: { max: 1, ideal: 1 } };
  expect((await bargain(limits, limits)).state).toBe("agreed");
});
