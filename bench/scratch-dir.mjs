// Scratch repositories, and the built command in a cleared environment, for the benchmarks that
// time whole runs.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const PROCTOR = fileURLToPath(new URL("../dist/proctor.cjs", import.meta.url));

export const pathOf = (program) =>
  execFileSync("sh", ["-c", 'command -v "$1"', "sh", program], { encoding: "utf8" }).trim();
export const range = (length) => Array.from({ length }, (_, index) => `s${index + 1}`);
/**
 * The text of a plan. `marker` is "1." for steps in order, and "-" for steps side by side. Each
 * step's check passes once the file `ID.txt` exists.
 */
export const planOf = (ids, marker) =>
  `## Steps\n\n${ids.map((id) => `${marker} Write ${id} \`step-id: ${id}\` \`accept: test -f ${id}.txt\`\n`).join("")}`;

export function writeFiles(root, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  }
}

export class ScratchDir {
  dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-bench-")));
  bin = path.join(this.dir, "bin");
  env = {
    PATH: this.bin,
    HOME: this.dir,
    LANG: "C.UTF-8",
    PROCTOR_HOME: path.join(this.dir, "store"),
  };
  #children = new Set();
  #made = 0;

  constructor() {
    // The PATH holds only these programs, so no real agent can be found.
    fs.mkdirSync(this.bin);
    this.allow("node", "git", "sh", "cat", "sleep", "env", "rm");
    const config =
      "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
    fs.writeFileSync(path.join(this.dir, ".gitconfig"), config);
  }

  /** Puts programs on the PATH. */
  allow(...names) {
    for (const name of names) fs.symlinkSync(pathOf(name), path.join(this.bin, name));
  }

  /** Allows the utilities with which proctor copies dependencies and tries a suite's isolation. */
  allowUtilities() {
    this.allow("cp", "chmod", "mktemp", "grep", "cut", "sort", "head", "sed", "id");
    if (process.platform === "linux") this.allow("unshare", "mount");
  }

  git(cwd, ...args) {
    return execFileSync("git", args, {
      cwd,
      env: this.env,
      encoding: "utf8",
      maxBuffer: Infinity,
    }).trim();
  }

  repository(files) {
    const root = path.join(this.dir, `repo-${++this.#made}`);
    writeFiles(root, files);
    for (const args of [["init"], ["add", "--all"], ["commit", "--quiet", "--message=Start"]])
      this.git(root, ...args);
    return root;
  }

  /**
   * Starts a program. The result's `ended` resolves to its running time in seconds, and rejects if
   * it exits with an error.
   */
  start(program, args, { cwd = this.dir, env } = {}) {
    const began = performance.now();
    const child = spawn(program, args, {
      cwd,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const running = { child, output: "" };
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (bytes) => (running.output += bytes));
    running.ended = once(child, "close").then(([code]) => {
      this.#children.delete(running);
      if (code !== 0 && !child.killed)
        throw new Error(`${args.join(" ")} exited ${code}:\n${running.output.slice(-2000)}`);
      return (performance.now() - began) / 1000;
    });
    running.prints = async (words) => {
      while (!running.output.includes(words)) await once(child.stdout, "data");
    };
    this.#children.add(running);
    return running;
  }

  proctor(args, options) {
    return this.start(process.execPath, [PROCTOR, ...args], options);
  }

  async close() {
    for (const { child, ended } of [...this.#children].reverse()) {
      child.kill();
      await ended;
    }
    fs.rmSync(this.dir, { recursive: true, force: true });
  }
}
