// Replays a repository's commits as steps, to measure how much real work is proved, how often it is
// doubted, and what that costs. Each first-parent commit goes through `proctor prove` on its real
// parent, with its message as the step's text. This runs the repository's code, with no sandbox.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const USAGE = "node bench/replay.mjs REPO --check CMD [--count N] [--until REF] [--setup CMD]";
const PROCTOR = fileURLToPath(new URL("../dist/proctor.cjs", import.meta.url));

const { values, positionals } = parseArgs({
  options: {
    check: { type: "string" },
    count: { type: "string", default: "30" },
    until: { type: "string", default: "HEAD" },
    setup: { type: "string" },
  },
  allowPositionals: true,
});
if (positionals.length !== 1 || !values.check || !/^[1-9]\d*$/.test(values.count)) {
  console.error(`Usage: ${USAGE}`);
  console.error(
    "Goes back from --until, until --count commits have been replayed and not skipped.",
  );
  process.exit(2);
}
const options = { cwd: positionals[0], encoding: "utf8", maxBuffer: 2 ** 28 };

const steps = [];
const skipped = [];
const home = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-replay-"));
try {
  for (const commit of commitsUpTo(values.until)) {
    if (steps.length === Number(values.count)) break;
    const step = { ...commit, ...replay(commit) };
    (step.skipped ? skipped : steps).push(step);
    console.error(`${commit.title}\n  ${step.skipped ?? describe(step)}`);
  }
} finally {
  fs.rmSync(home, { recursive: true, force: true });
}
report();

/** The first-parent commits that have a parent, newest first. */
function commitsUpTo(ref) {
  const args = ["log", "--first-parent", "--min-parents=1", "--format=%H %h %s", ref, "--"];
  const lines = execFileSync("git", args, options).split("\n").filter(Boolean);
  return lines.map((line) => ({ id: line.split(" ")[0], title: line.replace(/^\S+ /, "") }));
}

function replay({ id }) {
  const flags = ["--check", values.check, ...(values.setup ? ["--setup", values.setup] : [])];
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [PROCTOR, "prove", id, "--base", `${id}^`, "--json", ...flags],
    { ...options, env: { ...process.env, PROCTOR_HOME: home } },
  );
  if (![0, 1, 3].includes(status)) return { skipped: `not tried: ${stderr.trim()}` };
  const result = JSON.parse(stdout);
  const [{ passesAtBase, passes }] = result.checks;
  if (!passesAtBase) return { skipped: "red before" };
  return passes === false ? { skipped: "red after" } : result;
}

function describe({ refusal, proof, proofNote, doubts, furtherRuns }) {
  if (refusal) return "stopped";
  const note = proofNote ? ` ${proofNote}` : "";
  return `proof ${proof}, ${doubts.length} doubts, ${furtherRuns.count} further runs.${note}`;
}

function report() {
  const reasons = skipped.map((step) => step.skipped.split(":")[0]);
  const tally = [...new Set(reasons)].map(
    (reason) => `, ${reasons.filter((each) => each === reason).length} ${reason}`,
  );
  console.log(`\n${steps.length} commits replayed. Skipped: ${skipped.length}${tally.join("")}.`);
  if (steps.length === 0) process.exit(1);

  // A step is proved, unproved or stopped. Any that landed may also be doubted, or sent to review.
  const shares = {
    proved: ({ proof }) => proof !== null && proof !== "none",
    unproved: ({ proof }) => proof === "none",
    stopped: ({ refusal }) => refusal !== null,
    doubted: ({ doubts }) => doubts.length > 0,
    "sent to review": ({ review }) => review.length > 0,
  };
  for (const [name, fits] of Object.entries(shares)) {
    const { length } = steps.filter(fits);
    console.log(`  ${name.padEnd(15)} ${length} (${Math.round((100 * length) / steps.length)}%)`);
  }

  const runs = steps.map(({ furtherRuns }) => furtherRuns.count);
  const seconds = steps.map(({ furtherRuns }) => furtherRuns.durationMs / 1000);
  const mean = (numbers) => (numbers.reduce((a, b) => a + b) / numbers.length).toFixed(2);
  console.log(
    `Further runs of the suite a step, for guards, tricks and proof together: ${mean(runs)} ` +
      `(at most ${Math.max(...runs)}), which took ${mean(seconds)} s.`,
  );

  for (const { title, refusal, doubts } of steps) {
    if (refusal) console.log(`Stopped: ${title}\n  ${refusal.reason}`);
    for (const { kind, file, line, text } of doubts)
      console.log(`Doubt (${kind}): ${title}\n  ${file}:${line}: ${text}`);
  }
}
