// node bench/kills.mjs [KILLS] [SEED], after `npm run build`: the long form of
// test/recovery/kills.test.ts.
import { survive } from "../test/recovery/kills.mjs";

const [kills = 1000, seed = 1] = process.argv.slice(2).map(Number);
if (![kills, seed].every((value) => Number.isInteger(value) && value > 0)) {
  console.error("Usage: node bench/kills.mjs [KILLS] [SEED], both whole numbers from 1.");
  process.exit(2);
}

const began = performance.now();
const minutes = () => `${((performance.now() - began) / 60_000).toFixed(1)} min`;
const byPhase = ({ phases }) =>
  Object.entries(phases)
    .sort(([, a], [, b]) => b - a)
    .map(([phase, count]) => `${String(count).padStart(6)}  ${phase}`)
    .join("\n");

function onRound(tally) {
  console.log(`${tally.kills} of ${kills} kills, ${tally.rounds} runs, ${minutes()}`);
  if (tally.rounds % 20 === 0) console.log(byPhase(tally));
}

try {
  const tally = await survive({ kills, seed, onRound });
  console.log(
    `\nSurvived ${kills} kills in ${tally.rounds} runs (seed ${seed}, ${minutes()}).\n${byPhase(tally)}`,
  );
} catch (error) {
  console.error(`\nFailed with seed ${seed}. ${error.message}`);
  process.exitCode = 1;
}
