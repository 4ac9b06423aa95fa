import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const printed = execFileSync(process.execPath, ["src/cli.js", "$100", "3", "15"], {
  encoding: "utf8",
});
assert.equal(printed, "$38.34\n$38.33\n$38.33\n");
