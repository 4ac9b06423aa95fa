import assert from "node:assert/strict";
import { test } from "node:test";
import { addTip } from "../src/tip.js";

test("adds a tip, rounded to the cent", () => {
  assert.equal(addTip(1000, 15), 1150);
  assert.equal(addTip(999, 15), 1149);
});
