// node bench/kills.mjs [--faults] [COUNT] [SEED], after `npm run build`: the long form of
// test/recovery/kills.test.ts. With --faults, it also injects full disks, a git that fails or hangs,
// suspension and `git gc`. That needs Linux, where it mounts small disks in a namespace of its own.
import { spawnSync } from "node:child_process";
import { surviveFaults } from "../test/recovery/faults.mjs";
import { survive } from "../test/recovery/kills.mjs";

const args = process.argv.slice(2);
const withFaults = args.includes("--faults");
const [count = 1000, seed = 1] = args.filter((arg) => arg !== "--faults").map(Number);
if (![count, seed].every((value) => Number.isInteger(value) && value > 0)) {
  console.error(
    "Usage: node bench/kills.mjs [--faults] [COUNT] [SEED], with whole numbers from 1.",
  );
  process.exit(2);
}

if (withFaults && !process.env.BENCH_MAY_MOUNT) {
  const env = { ...process.env, BENCH_MAY_MOUNT: "1" };
  const { status, error } = spawnSync("unshare", ["-Urm", ...process.argv], {
    env,
    stdio: "inherit",
  });
  if (error) console.error(`--faults needs \`unshare\`, which did not start: ${error.message}`);
  process.exit(status ?? 2);
}

const noun = withFaults ? "faults" : "kills";
const began = performance.now();
const minutes = () => `${((performance.now() - began) / 60_000).toFixed(1)} min`;
const table = ({ phases, kinds }) =>
  Object.entries(phases ?? kinds)
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => `${String(count).padStart(6)}  ${name}`)
    .join("\n");

function onRound(tally) {
  console.log(`${tally[noun]} of ${count} ${noun}, ${tally.rounds} runs, ${minutes()}`);
  if (tally.rounds % 20 === 0) console.log(table(tally));
}

try {
  const tally = await (withFaults ? surviveFaults : survive)({ [noun]: count, seed, onRound });
  console.log(
    `\nSurvived ${count} ${noun} in ${tally.rounds} runs (seed ${seed}, ${minutes()}).\n${table(tally)}`,
  );
} catch (error) {
  console.error(`\nFailed with seed ${seed}. ${error.message}`);
  process.exitCode = 1;
}
