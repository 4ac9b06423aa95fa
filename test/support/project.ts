// A scratch repository with a scripted agent, on which tests run the built `proctor` command.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test as baseTest, expect, vi } from "vitest";
import { which } from "../../src/process/which.ts";
import { removeScratch } from "./scratch.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PROCTOR = path.join(ROOT, "dist/proctor.cjs");

/** The text of a plan step with an id, and with directives such as `accept: true`. */
export const item = (id, ...directives) =>
  `Build ${id} ${[`step-id: ${id}`, ...directives].map((d) => `\`${d}\``).join(" ")}`;
/** A plan step whose check passes once the file `ID.txt` exists. The script `WRITE` creates it. */
export const writes = (id, ...directives) => item(id, `accept: test -f ${id}.txt`, ...directives);
export const inOrder = (...items) =>
  `## In order\n\n${items.map((text) => `1. ${text}\n`).join("")}\n`;
export const sideBySide = (...items) =>
  `## Side by side\n\n${items.map((text) => `- ${text}\n`).join("")}\n`;
export const WRITE = 'echo "$TRY" > "$STEP.txt"';

const AGENT_HEADER = `STEP=$PROCTOR_STEP TRY=$PROCTOR_ATTEMPT
cat > "$NOTES/prompt-$STEP-$TRY"
echo "$STEP" >> "$NOTES/starts"
raise() { touch "$NOTES/$1"; }
wait_for() { for _ in $(seq 2400); do test -e "$NOTES/$1" && return; test -d "$NOTES" || break; sleep 0.05; done; exit 9; }
report() { printf %s "$1" > "$PROCTOR_REPORT"; }
`;

export const until = (condition, interval = 25) =>
  vi.waitUntil(condition, { timeout: 120_000, interval });

/** The contents of all files under `folder` as one string, to search for leaked secrets. */
export const bytesUnder = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? bytesOf(path.join(entry.parentPath, entry.name)) : []))
    .join("\n");

/** A file's contents, or "" if it has gone, as the journal of an open database may have. */
function bytesOf(file) {
  try {
    return fs.readFileSync(file, "latin1");
  } catch (error) {
    if (error.code === "ENOENT") return "";
    throw error;
  }
}

export class Project {
  #running = new Set();
  dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-test-")));
  repo = this.#folder("repo");
  /** A folder where agents, checks and the test leave files for each other: `$NOTES` in scripts. */
  notes = this.#folder("notes");
  /** The first folder on the PATH. Only system folders follow, so no real agent can be found. */
  bin = this.#folder("bin");
  env = {
    PATH: `${this.bin}:/usr/bin:/bin`,
    HOME: this.#folder("home"),
    LANG: "C.UTF-8",
    NOTES: this.notes,
    PROCTOR_HOME: path.join(this.dir, "store"),
    npm_config_update_notifier: "false",
  };
  /** The program and first arguments that start proctor. */
  command = [process.execPath, PROCTOR];
  agentCommand = `sh ${path.join(this.dir, "agent.sh")}`;

  constructor() {
    fs.writeFileSync(
      path.join(this.env.HOME, ".gitconfig"),
      "[user]\nname = Test\nemail = test@example.com\n",
    );
    for (const name of ["node", "npm", "git"]) this.link(which(name, process.env));
  }

  #folder(name) {
    fs.mkdirSync(path.join(this.dir, name));
    return path.join(this.dir, name);
  }

  /** Puts a program on the project's PATH. */
  link(program, name = path.basename(program)) {
    fs.symlinkSync(program, path.join(this.bin, name));
  }

  /** Makes the repository, with `plan.md` and `files` in its first commit. */
  create(plan, files = {}) {
    this.git("init", "--quiet", "--initial-branch=main");
    this.base = this.commit({ "plan.md": plan, ...files });
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(this.repo, name)), { recursive: true });
      fs.writeFileSync(path.join(this.repo, name), content);
    }
  }

  commit(files) {
    this.write(files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message=A person's commit");
    return this.git("rev-parse", "HEAD");
  }

  git(...args) {
    return execFileSync("git", args, {
      cwd: this.repo,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  /** A file's text on the run's branch, or null. */
  onBranch(file, branch = "proctor/plan") {
    try {
      return this.git("cat-file", "blob", `${branch}:${file}`);
    } catch {
      return null;
    }
  }

  /**
   * Sets the shell script that acts as the agent. The script can use `$STEP`, `$TRY` (the attempt's
   * number), `report JSON`, and `raise FLAG` and `wait_for FLAG` to keep in step with the test.
   */
  agent(script) {
    fs.writeFileSync(path.join(this.dir, "agent.sh"), `${AGENT_HEADER}${script}\n`);
  }

  /**
   * Starts `proctor`, and returns a promise that resolves when it exits. The promise also has the
   * properties `child` (the process) and `output` (what has been printed so far).
   */
  start(args, { cwd = this.repo, env = {} } = {}) {
    const [program, ...words] = [...this.command, ...args];
    const child = spawn(program, words, { cwd, env: { ...this.env, ...env }, stdio: "pipe" });
    child.stdin.end();
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const ended = once(child, "close").then(([code]) => new CommandResult(code, output));
    const running = Object.assign(ended, { child, output });
    this.#running.add(running);
    return running;
  }

  proctor(...args) {
    return this.start(args);
  }

  /** `proctor run plan.md --json` with the scripted agent. */
  run(...flags) {
    return this.start(["run", "plan.md", "--json", "--agent-cmd", this.agentCommand, ...flags]);
  }

  async status() {
    return (await this.proctor("status", "--json")).exits(0);
  }

  /** The text of a file in the `notes` folder, or null. */
  note(name) {
    const file = path.join(this.notes, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : null;
  }

  /** Sets a flag, which lets a script go on from `wait_for FLAG`. */
  raise(flag) {
    fs.writeFileSync(path.join(this.notes, flag), "");
  }

  /** Waits until a script has called `raise FLAG`. */
  raised(flag) {
    return until(() => this.note(flag) !== null);
  }

  /** The steps that the scripted agent was started on, in order. */
  starts() {
    return this.note("starts")?.trim().split("\n") ?? [];
  }

  prompt(step, attempt = 1) {
    return this.note(`prompt-${step}-${attempt}`);
  }

  async dispose() {
    for (const { child } of this.#running) child.kill("SIGTERM");
    await Promise.all(this.#running);
    await removeScratch(this.dir);
  }
}

class CommandResult {
  constructor(code, { stdout, stderr }) {
    Object.assign(this, { code, stdout, stderr, all: stdout + stderr });
  }

  exits(code) {
    expect(this.code, this.all.slice(-3000)).toBe(code);
    return this;
  }

  get json() {
    return JSON.parse(this.stdout);
  }

  get states() {
    return this.json.steps.map((step) => step.state);
  }

  step(id) {
    return this.json.steps.find((step) => step.id === id);
  }
}

/** A test that is given a `project` of its own. */
export const test = baseTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  project: async ({}, use) => {
    const project = new Project();
    await use(project);
    await project.dispose();
  },
});
