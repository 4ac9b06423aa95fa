// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { installAlone } from "../../../test/support/packed.ts";

/** It compiles against 0.1.0, where limits were numbers and a review said only text. */
const OLD_PROGRAM = `import { builtInReviewer } from "@proctor/negotiation";
import type { Amendment, Limit, Mandate, Review, Reviewer, Speaker } from "@proctor/negotiation";
export const speaker: Speaker = ({ limits }) => {
  const most: number = limits.price?.max ?? 0;
  return { action: "propose", terms: { price: most - (limits.price?.min ?? 0) / 2 } };
};
export const ends = (limit: Limit, mandate: Mandate, change: Amendment): (number | undefined)[] =>
  [limit.min, mandate.limits?.price?.max, change.limits?.price?.min];
const inner: Reviewer = builtInReviewer({ speakerReads: false });
export const reviewer: Reviewer = async (...given) => {
  const review: Review = await inner(...given);
  return { ...review, say: review.say?.map((text) => text.toUpperCase()) };
};
`;

const NEW_PROGRAM = `import type { Limit, Note, Reviewer, RunOptions } from "@proctor/negotiation";
export const due: Limit = { max: "2027-03-15" };
const reviewer: Reviewer<Note> = () => ({ say: [{ text: "Hello", deal: "a1" }] });
export const options: RunOptions = { reviewer };
// @ts-expect-error: a weight is a number
export const wrong: Limit = { weight: "heavy" };
`;

test("the tarball installs alone, its types fit old programs, and the README's examples run", async () => {
  const { dir, modules, compile, runExample, runBlock } = await installAlone("negotiation");
  fs.symlinkSync(
    path.join(modules, "@photostructure"),
    path.join(dir, "node_modules/@photostructure"),
  );
  await compile(OLD_PROGRAM);
  await compile(NEW_PROGRAM);
  expect(await runExample()).toMatch(/^approved \{ price: (3\d{3}|4000) \}\n$/);
  expect(await runBlock(1)).toBe("agreed { price: 3200 } [ 'I approached 1 of 1.' ]\n");
});
