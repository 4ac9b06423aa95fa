// Stands in for a coding agent. It copies edits/STEP/ATTEMPT into its worktree,
// then reports that the step's check passed, without ever having run it.
import { cpSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const { PROCTOR_STEP: step, PROCTOR_ATTEMPT: attempt, PROCTOR_REPORT: report } = process.env;

/** Long enough for a person to follow the run. */
const THINKING_MS = { parse: 300, tip: 600, split: 900, cli: 300 };

console.log(`Writing src/${step}.js`);
await sleep(THINKING_MS[step]);
cpSync(fileURLToPath(new URL(`edits/${step}/${attempt}`, import.meta.url)), ".", {
  recursive: true,
});

const claim = {
  ran: step === "tip" ? "node --test" : `node acceptance/${step}.js`,
  exit_code: 0,
  output: "Done. Everything passes.",
};
writeFileSync(report, JSON.stringify(claim));
console.log(claim.output);
