// A run that looks like real use: real dependencies, a build and a suite, with proof required. Only
// the agent is scripted. The first time, it needs the npm registry.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { pathOf, writeFiles } from "../scratch-dir.mjs";
import { PLAN, PROJECT, STEP_GROUPS } from "./monorepo-project.mjs";
import { processesIn, secondsCovered } from "./timeline.mjs";

const JOBS = 4;
const STEPS = STEP_GROUPS.flat();
const CACHE = fileURLToPath(new URL("../../node_modules/.cache/bench/npm", import.meta.url));

const WORK = 'sleep $(cat "$HOME/answers/$id.seconds"); cp -R "$HOME/answers/$id/." .';
const AGENT = `cat > /dev/null; id=$PROCTOR_STEP; ${WORK}`;

/** What a process is for, by its command line. A moment counts for the first kind that is running. */
const KINDS = {
  agents: /answers/,
  "checks and proofs": /^(\/bin\/)?sh -c (?!'rm )/,
  "installing and copying dependencies": /^(cp |\S*npm ci)/,
  "git and removing folders": /./,
};

/** Git processes that wait, mostly idle, for the next request. */
const STAYS_UP = / (cat-file --batch|diff-tree --stdin|update-ref -z --stdin)/;

export async function monorepo(run, scratch, show) {
  scratch.allowUtilities();
  scratch.allow("npm");
  for (const { name, files, seconds } of STEPS) {
    writeFiles(path.join(scratch.dir, "answers", name), files);
    fs.writeFileSync(path.join(scratch.dir, "answers", `${name}.seconds`), `${seconds}`);
  }
  const { files, env, suiteSeconds } = await install(scratch);
  const ideal = STEP_GROUPS.reduce((sum, steps) => sum + scheduleOf(steps), suiteSeconds);

  const tasks = STEP_GROUPS.flatMap((steps, index) =>
    steps.map(({ name }) => ({ id: name, group: index + 1 })),
  );
  const ralphy = run.startRalphy({ files, tasks, work: WORK });
  const ralphySeconds = await ralphy.ended;
  requireSteps(scratch, ralphy.cwd, "main");

  const startsOf = countNodePrograms(scratch);
  const cwd = scratch.repository({ ...files, "plan.md": PLAN });
  const log = process.env.PROCTOR_DEBUG ?? path.join(scratch.dir, "debug.log");
  const args = ["run", "plan.md", "--agent-cmd", AGENT, "--jobs", `${JOBS}`, "--require-proof"];
  // Under --require-proof, exit 0 means that every step was proved.
  const seconds = await scratch.proctor(args, { cwd, env: { ...env, PROCTOR_DEBUG: log } }).ended;
  requireSteps(scratch, cwd, "proctor/plan");

  show("proctor over ralphy, which verifies nothing, on a monorepo", seconds / ralphySeconds);
  show("proctor over the ideal", seconds / ideal);
  show("ralphy over the ideal", ralphySeconds / ideal);
  show("seconds for one build and suite, on the finished project", suiteSeconds);
  const processes = processesIn(log);
  const count = (pattern) => processes.filter(({ command }) => pattern.test(command)).length;
  show(`agent starts for ${STEPS.length} steps`, count(KINDS.agents));
  show("installs", count(/^\S*npm ci/));
  show("copies of node_modules", count(/^cp .*\/node_modules \(in /));
  show("builds", startsOf(/^tsc /));
  show("runs of the whole suite", startsOf(/^vitest check $/));
  show("runs of the steps' own checks", startsOf(/^vitest check ./));
  show("runs of one step's tests, for its proof", startsOf(/^vitest proof /));
  showTimeSpent(processes, seconds, show);
}

/**
 * Installs the finished project and times its suite. That gives a lockfile, and fills npm's cache so
 * that the timed runs need no network.
 */
async function install(scratch) {
  const cwd = scratch.repository(Object.assign({}, PROJECT, ...STEPS.map(({ files }) => files)));
  const npm = (...args) => execFileSync("npm", args, { cwd, encoding: "utf8" }).trim();
  // Offline, npm finds a package in its cache only if the lockfile has its address.
  const withAddresses = "--omit-lockfile-registry-resolved=false";
  npm("install", "--prefer-offline", "--no-audit", withAddresses, "--cache", CACHE);
  const env = {
    npm_config_cache: CACHE,
    npm_config_registry: npm("config", "get", "registry", "--no-workspaces"),
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const lock = fs.readFileSync(path.join(cwd, "package-lock.json"), "utf8");
  const suiteSeconds = await scratch.start("npm", ["test"], { cwd, env }).ended;
  return { files: { ...PROJECT, "package-lock.json": lock }, env, suiteSeconds };
}

/** The seconds that a group's agents take, if each free slot gets the next step at once. */
function scheduleOf(steps) {
  const slots = Array(JOBS).fill(0);
  for (const { seconds } of steps) slots[slots.indexOf(Math.min(...slots))] += seconds;
  return Math.max(...slots);
}

/**
 * Has `node` note each script that it starts, as `NAME check|proof FILE`. The file is the one in
 * `vitest run FILE`. Returns a function that counts the notes which match a pattern.
 */
function countNodePrograms(scratch) {
  const [node, notes] = [path.join(scratch.bin, "node"), path.join(scratch.dir, "scripts")];
  fs.rmSync(node);
  const wrapper = `#!/bin/sh
if test -n "$PROCTOR_MARKS"; then purpose=proof; else purpose=check; fi
echo "\${1##*/} $purpose $3" >> '${notes}'
exec '${pathOf("node")}' "$@"
`;
  fs.writeFileSync(node, wrapper, { mode: 0o755 });
  return (pattern) =>
    fs
      .readFileSync(notes, "utf8")
      .split("\n")
      .filter((line) => pattern.test(line)).length;
}

function requireSteps(scratch, cwd, branch) {
  const landed = new Set(scratch.git(cwd, "ls-tree", "-r", "--name-only", branch).split("\n"));
  const missing = STEPS.flatMap(({ files }) => Object.keys(files)).filter((f) => !landed.has(f));
  assert.deepEqual(missing, []);
}

function showTimeSpent(processes, seconds, show) {
  const patterns = [];
  let counted = 0;
  for (const [kind, pattern] of Object.entries(KINDS)) {
    patterns.push(pattern);
    const isCounted = ({ command }) =>
      !STAYS_UP.test(command) && patterns.some((each) => each.test(command));
    const covered = secondsCovered(processes.filter(isCounted));
    show(`% of the time: ${kind}`, (100 * (covered - counted)) / seconds);
    counted = covered;
  }
  show("% of the time: proctor alone", (100 * (seconds - counted)) / seconds);
  show("seconds in all", seconds);
}
