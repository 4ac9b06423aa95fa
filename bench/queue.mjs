// node bench/queue.mjs [PART...], after `npm run build`: how often a wide plan runs each step's
// check, and how much memory a long run with a large test report takes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROCTOR, planOf, range, ScratchDir } from "./scratch-dir.mjs";

const MOST_RUNS = 8;
const MOST_MEGABYTES = 150;
const WRITE = 'echo done > "$PROCTOR_STEP.txt"';
/** The step's number, in the agent's shell. */
const NUMBER = "${PROCTOR_STEP#s}";

const scratch = new ScratchDir();

/** Runs a plan of `steps` side by side at 16 jobs, and counts the runs of their checks. */
async function countRuns({
  steps = 64,
  agent = "sleep 0.5",
  check = "sleep 0.05",
  starts = steps,
}) {
  const [runs, started] = ["runs", "starts"].map((name) => path.join(scratch.dir, name));
  for (const file of [runs, started]) fs.writeFileSync(file, "");
  const item = (id) =>
    `- Write ${id} \`step-id: ${id}\` \`accept: echo >> "$HOME/runs"; ${check}; test -f ${id}.txt -a ! -f breaks-${id}\`\n`;
  const cwd = scratch.repository({ "plan.md": `## Steps\n\n${range(steps).map(item).join("")}` });
  const command = `REPOSITORY="${cwd}"; echo >> "$HOME/starts"; ${agent}; ${WRITE}`;
  await scratch.proctor(["run", "plan.md", "--agent-cmd", command, "--jobs", "16"], { cwd }).ended;

  assert.equal(fs.statSync(started).size, starts, "Only the breakers are tried twice.");
  const each = fs.statSync(runs).size / steps;
  return [each <= MOST_RUNS, `${each.toFixed(1)} runs a step; the target is at most ${MOST_RUNS}`];
}

/** Lands 60 steps in order, each with a report of 20,000 tests to which it has added one. */
async function measureMemory() {
  const result = (n) =>
    `ok ${n + 1} - module ${n % 300} handles the case numbered ${n} as it should\n  ---\n  duration_ms: 0.51\n  ...\n`;
  const report = Array.from({ length: 20_000 }, (_, n) => result(n)).join("");
  fs.writeFileSync(path.join(scratch.dir, "report"), `TAP version 13\n${report}`);
  const suite = `cat "$HOME/report"; n=20000
    for file in s*.txt; do test -f $file && echo "ok $((n += 1)) - $file is written"; done; echo 1..$n`;
  const cwd = scratch.repository({ "plan.md": planOf(range(60), "1.") });
  // The agent's parent is the supervisor, whose peak so far is VmHWM.
  const agent = `cat /proc/$PPID/status >> "$HOME/status"; ${WRITE}`;
  const atExit =
    'data:text/javascript,import fs from "node:fs"; process.on("exit", () => console.log(fs.readFileSync("/proc/self/status", "utf8")))';
  const args = ["--import", atExit, PROCTOR, "run", "plan.md", "--agent-cmd", agent];
  const run = scratch.start(process.execPath, [...args, "--check", suite], { cwd });
  await run.ended;

  const statuses = fs.readFileSync(path.join(scratch.dir, "status"), "utf8") + run.output;
  const peaks = [...statuses.matchAll(/VmHWM:\s*(\d+)/g)].map(([, kB]) => Math.round(kB / 1024));
  const text = `a peak of ${peaks[20]}, ${peaks[40]} and ${peaks[60]} MB after 20, 40 and 60 landings`;
  return [peaks[60] < MOST_MEGABYTES, `${text}; the target is under ${MOST_MEGABYTES}`];
}

const PARTS = {
  even: () => countRuns({}),
  uneven: () => countRuns({ agent: `sleep $((${NUMBER} * 7 % 11)).$((${NUMBER} % 10))` }),
  "slow-checks": () => countRuns({ agent: ":", check: "sleep 1" }),
  // Each breaker waits until a step that began after it has passed its check, and breaks that one.
  breakers: () =>
    countRuns({
      agent: `sleep 0.5; rm -f breaks-*
        case $PROCTOR_STEP.$PROCTOR_ATTEMPT in s2[0-3].1)
          victim=s$((${NUMBER} + 20))
          until git -C "$REPOSITORY" cat-file -e proctor/plan:$victim.txt; do sleep 0.2; done
          : > breaks-$victim;;
        esac`,
      starts: 68,
    }),
  thousand: () => countRuns({ steps: 1000, agent: ":", check: ":" }),
  memory: measureMemory,
};

try {
  const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  if (!asked.every((name) => Object.hasOwn(PARTS, name))) {
    console.error(`Usage: node bench/queue.mjs [PART...], from ${Object.keys(PARTS).join(", ")}.`);
    process.exitCode = 2;
  } else {
    for (const name of asked) {
      const [isMet, text] = await PARTS[name]();
      console.log(`${name}: ${text}.`);
      if (!isMet) process.exitCode = 1;
    }
  }
} finally {
  await scratch.close();
}
