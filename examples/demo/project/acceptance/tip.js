import assert from "node:assert/strict";
import { addTip } from "../src/tip.js";

assert.equal(addTip(1000, 15), 1150);
assert.equal(addTip(999, 15), 1149);
