// What worktrees cost in disk space, and in time before the first agent of a large repository.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { planOf, range } from "../scratch-dir.mjs";
import { median } from "../support.mjs";

const LARGE_FILES = Number(process.env.BENCH_FILES ?? 100_000);
const STEPS = range(4);
const WORK = 'echo done > "$PROCTOR_STEP.txt"';

const kilobytesIn = (folder) =>
  Number.parseInt(execFileSync("du", ["-sk", folder], { encoding: "utf8" }), 10);

/** The seconds for which the machine's cores have been busy, whoever used them. */
const cpuSeconds = () =>
  os.cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0) / 1000;

/**
 * The disk that worktrees take while four agents are at work, in copies of the dependencies. The
 * dependencies get there by `copy`, or by a `setup` that also writes down its own folder.
 */
export async function copies(scratch, show) {
  scratch.allowUtilities();
  const ways = { copy: 'copy = ["deps"]', setup: `setup = 'cp -R "$DEPS" deps; pwd > deps/home'` };
  for (const [way, setting] of Object.entries(ways)) {
    const files = { "plan.md": planOf(STEPS, "-"), ".gitignore": "deps\n" };
    const cwd = scratch.repository({ ...files, "proctor.toml": `${setting}\n` });
    const [deps, home] = [path.join(cwd, "deps"), path.join(scratch.dir, `store-${way}`)];
    fs.mkdirSync(deps);
    for (const name of range(2000)) fs.writeFileSync(path.join(deps, name), randomBytes(32_000));

    const agent = `: > "$PROCTOR_HOME.$PROCTOR_STEP"
      until test -e "$PROCTOR_HOME.measured"; do sleep 0.1; done; ${WORK}`;
    const env = { PROCTOR_HOME: home, DEPS: deps };
    const run = scratch.proctor(["run", "plan.md", "--agent-cmd", agent], { cwd, env });
    const pause = (ms) => Promise.race([run.ended, new Promise((end) => setTimeout(end, ms))]);
    while (!STEPS.every((id) => fs.existsSync(`${home}.${id}`))) await pause(100);
    await pause(3000); // Worktrees for checks are still being set up.
    const worktrees = fs
      .readdirSync(home, { recursive: true })
      .filter((file) => path.basename(file) === "proctor.toml").length;
    const total = kilobytesIn(home) / kilobytesIn(deps);
    fs.writeFileSync(`${home}.measured`, "");
    await run.ended;
    const what = `copies of what \`${way}\` gives, for each of ${worktrees} worktrees`;
    show(`${what}, beside one that they share`, (total - 1) / worktrees, "1");
  }
}

/** Four steps side by side in a large repository, against one `git worktree add`. */
export async function large(scratch, show) {
  scratch.allowUtilities();
  const cwd = largeRepository(scratch);
  const suites = { "with no suite": [], "with an instant suite": ["--check", "node src/main.js"] };
  for (const [label, flags] of Object.entries(suites)) {
    const rounds = [];
    for (const _ of range(Number(process.env.BENCH_ROUNDS ?? 3))) {
      const git = await addWorktree(scratch, cwd);
      const { first, cpu, worktrees } = await runSteps(scratch, cwd, flags);
      rounds.push({ first: first / git.seconds, cpu: cpu / git.cpu, cpuSeconds: cpu, worktrees });
    }
    const middle = (name) => median(rounds.map((round) => round[name]));
    const where = `in ${LARGE_FILES.toLocaleString("en")} files ${label}`;
    show(`the first agent ${where}, over git worktree add`, middle("first"), "at most 1.5");
    show("  CPU for four steps, over that of git worktree add", middle("cpu"));
    show("  CPU seconds for four steps", middle("cpuSeconds"));
    show("  worktrees", middle("worktrees"));
  }
}

function largeRepository(scratch) {
  const files = { "plan.md": planOf(STEPS, "-"), "src/main.js": 'require("./0/0/f0.js");\n' };
  for (let i = 0; i < LARGE_FILES; i++) {
    const folder = Math.floor(i / 25);
    files[`src/${Math.floor(folder / 50)}/${folder % 50}/f${i}.js`] = `exports.n = ${i};\n`;
  }
  const cwd = scratch.repository(files);
  scratch.git(cwd, "gc", "--quiet"); // A clone's objects are packed.
  return cwd;
}

/** Starts a timing with nothing left to write from the one before. */
function startClocks() {
  execFileSync("sync");
  return { at: Date.now(), cpu: cpuSeconds() };
}

async function addWorktree(scratch, cwd) {
  const start = startClocks();
  // The worktree stays, since ext4 is slow to make files just after it has deleted many.
  const args = ["worktree", "add", "--quiet", "--detach", `${cwd}-${start.at}`];
  const seconds = await scratch.start("git", args, { cwd }).ended;
  return { seconds, cpu: cpuSeconds() - start.cpu };
}

async function runSteps(scratch, cwd, flags) {
  const start = startClocks();
  const notes = fs.mkdtempSync(path.join(scratch.dir, "notes-"));
  const env = { NOTES: notes, PROCTOR_DEBUG: process.env.PROCTOR_DEBUG ?? `${notes}/debug.log` };
  const agent = `: > "$NOTES/$PROCTOR_STEP"; ${WORK}`;
  const args = ["run", "plan.md", "--fresh", "--agent-cmd", agent, ...flags];
  await scratch.proctor(args, { cwd, env }).ended;
  const cpu = cpuSeconds() - start.cpu;
  const first = Math.min(...STEPS.map((id) => fs.statSync(path.join(notes, id)).mtimeMs));
  const folders = fs.readFileSync(env.PROCTOR_DEBUG, "utf8").match(/\/(agent|check)-\d+\//g);
  return { first: (first - start.at) / 1000, cpu, worktrees: new Set(folders).size };
}
