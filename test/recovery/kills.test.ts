// @module-tag slow
import { expect, test } from "vitest";
import { playRound, survive } from "./kills.mjs";

test("a parallel run that is killed at random points resumes to the same verified result", async () => {
  expect((await survive({ kills: 4, seed: 1 })).kills).toBe(4);
});

test("a kill on either side of the branch's move lands the step once", async () => {
  const atMove = (when, nth, linger) => ({ words: "update-ref --no-deref", when, nth, linger });
  // The first move of all makes the branch.
  const phases = await playRound([atMove("after", 2, 0), atMove("before", 1, 1)]);
  expect(phases).toEqual(["landing, branch moved", "landing, branch not yet moved"]);
});
