// node bench/promise.mjs [PLANS] [SEED], after `npm run build`: the long form of test/promise.
// Runs random plans with agents that cheat, and counts runs that exit 0 with the work not done.
// PROMISE_PROCTOR names another build's proctor.cjs, to try that one instead.
import { startVitest } from "vitest/node";

const [plans = 500, seed = 1] = process.argv.slice(2).map(Number);
if (![plans, seed].every((value) => Number.isInteger(value) && value > 0)) {
  console.error("Usage: node bench/promise.mjs [PLANS] [SEED], both whole numbers from 1.");
  process.exit(2);
}

const vitest = await startVitest("test", ["test/promise"], {
  watch: false,
  testNamePattern: "random plan",
  reporters: ["dot"],
  env: { CI: "true", PROMISE_CASES: String(plans), PROMISE_SEED: String(seed) },
});
const tests = vitest.state.getTestModules().flatMap((module) => [...module.children.allTests()]);
await vitest.close();

const finished = tests.filter((test) => test.meta().exit !== undefined);
const exiting = (code) => finished.filter((test) => test.meta().exit === code);
const falseExits = exiting(0).filter((test) => !test.ok()).length;
const exits = [0, 1, 2, 3].map((code) => `${exiting(code).length} exited ${code}`);
console.log(`${finished.length} of ${plans} plans finished (seed ${seed}): ${exits.join(", ")}.`);
console.log(`False exits 0: ${falseExits}.`);
if (finished.length < plans) process.exitCode = 1;
