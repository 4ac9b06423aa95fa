import assert from "node:assert/strict";
import { parse } from "../src/parse.js";

assert.equal(parse("$1,200.50"), 120050);
assert.equal(parse("19.99"), 1999);
assert.throws(() => parse("lunch"));
