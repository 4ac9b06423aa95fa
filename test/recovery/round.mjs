// One round of the kill harness: a scratch repository, a parallel plan, and the result that it must
// come to.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { processesOf } from "../support/scratch.mjs";

const PROCTOR = fileURLToPath(new URL("../../dist/proctor.cjs", import.meta.url));
export const GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
const BRANCH = "proctor/plan";

export const STEPS = ["left", "right", "sloppy", "plain", "next", "last"];
const item = (id, more = "") =>
  `Build ${id} \`step-id: ${id}\` \`accept: grep -qx done ${id}.txt\` ${more}`;
const PLAN = `## Side by side

- ${item("left")}
- ${item("right")}
- ${item("sloppy")}
- ${item("plain")}

## Then

- ${item("next")}
- ${item("last", "`step-after: next`")}
`;

// Each agent leaves a child behind and writes in two goes. Two of them conflict, and one is wrong
// until it is told so.
const AGENT = `STEP=$PROCTOR_STEP PROMPT=$(cat)
echo "$STEP" >> "$ROUND/starts"
sleep 600 > /dev/null 2>&1 &
echo half > "$STEP.txt" || exit 1
sleep 0.05
case $STEP in left|right) { ${GIT} show HEAD:shared.txt; echo "$STEP"; } | sort -u > shared.txt || exit 1;; esac
case $STEP:$PROMPT in sloppy:*"was refused"*) ;; sloppy:*) exit 0;; esac
echo done > "$STEP.txt" && echo "$STEP $PROCTOR_ATTEMPT" >> "$ROUND/finished"
`;

// Holds the NTH git command that matches, before or after it runs, until the supervisor has been
// killed. The command then lingers, so that it races the next supervisor.
const GIT_SHIM = `#!/bin/sh
hold() {
  echo >> "$TRAP/seen"
  [ $(wc -l < "$TRAP/seen") -ge "$TRAP_NTH" ] || return 0
  : > "$TRAP/sprung"
  while [ -e "$TRAP/sprung" ]; do sleep 0.02; done
  sleep "$TRAP_LINGER"
}
case "$*" in *"\${TRAP_WORDS:-no trap}"*) ;; *) exec ${GIT} "$@";; esac
[ "$TRAP_WHEN" = after ] || hold
${GIT} "$@"; status=$?
[ "$TRAP_WHEN" = before ] || hold
exit $status
`;

const EXPECTED = {
  "plan.md": PLAN,
  "shared.txt": "left\nright\n",
  ...Object.fromEntries(STEPS.map((id) => [`${id}.txt`, "done\n"])),
};

export class Round {
  dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-kills-")));
  #env = {
    PATH: `${this.#path("bin")}:/usr/bin:/bin`,
    HOME: this.dir,
    ROUND: this.dir,
    PROCTOR_HOME: this.#path("store"),
  };
  /**
   * For each step that has been seen on the branch, its commit and how often it had been started by
   * then.
   */
  #landed = new Map();

  /** `prepare` gets the round's folder before there is any file in it. */
  constructor({ gitShim = GIT_SHIM, prepare = () => {} } = {}) {
    for (const folder of ["bin", "repo"]) fs.mkdirSync(this.#path(folder));
    prepare(this.dir);
    const files = {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
      "agent.sh": AGENT,
      "bin/git": gitShim,
      "repo/plan.md": PLAN,
      "repo/shared.txt": "",
      starts: "",
      finished: "",
    };
    for (const [name, text] of Object.entries(files))
      fs.writeFileSync(this.#path(name), text, { mode: name === "bin/git" ? 0o755 : 0o644 });
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message=Start");
  }

  /** Starts or resumes the run. */
  start(env) {
    const flags = [
      "--json",
      "--check",
      "test -f shared.txt",
      "--agent-cmd",
      `sh ${this.#path("agent.sh")}`,
    ];
    return spawn(process.execPath, [PROCTOR, "run", "plan.md", ...flags], {
      cwd: this.#path("repo"),
      env: { ...this.#env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
  }

  /** The stored facts, oldest first. */
  facts() {
    if (!fs.existsSync(this.#path("store/proctor.db"))) return [];
    const db = new DatabaseSync(this.#path("store/proctor.db"), {
      readOnly: true,
      timeout: 10_000,
    });
    try {
      if (!db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'facts'").get()) return [];
      return db
        .prepare("SELECT fact FROM facts ORDER BY seq")
        .all()
        .map(({ fact }) => JSON.parse(fact));
    } catch (error) {
      // A reader may not roll back the journal of a store that was killed as it was being made.
      if (fs.existsSync(this.#path("store/proctor.db-journal"))) return [];
      throw error;
    } finally {
      db.close();
    }
  }

  /** The branch's commits, as [step, commit]. */
  landings() {
    const format = "--format=%(trailers:key=Proctor-Step,valueonly,separator=%x2C) %H";
    const lines = this.git("log", format, "--ignore-missing", BRANCH, "^main", "--").split("\n");
    return lines.filter(Boolean).map((line) => line.split(" "));
  }

  /** Remembers what has landed, which no later start may redo. */
  noteLandings() {
    for (const [step, commit] of this.landings())
      if (!this.#landed.has(step)) this.#landed.set(step, { commit, starts: this.#starts(step) });
  }

  /** Throws unless the run, which has ended by itself, came to the one right result. */
  async verify({ code, stdout }) {
    assert.equal(code, 0, `The run exited ${code}.`);
    const status = JSON.parse(stdout);
    assert.deepEqual(status.warnings, []);
    assert.deepEqual(
      status.steps.map(({ id, state, grade }) => [id, state, grade]),
      STEPS.map((id) => [id, "completed", "checked"]),
    );

    const names = this.git("ls-tree", "-r", "--name-only", BRANCH).trim().split("\n");
    assert.deepEqual(
      Object.fromEntries(names.map((name) => [name, this.git("show", `${BRANCH}:${name}`)])),
      EXPECTED,
    );
    const commits = status.steps.map(({ id, commit }) => [id, commit]);
    assert.deepEqual(
      this.landings().sort(),
      commits.sort(),
      "The branch must hold one commit a step.",
    );
    for (const [step, then] of this.#landed) {
      const now = { commit: Object.fromEntries(commits)[step], starts: this.#starts(step) };
      assert.deepEqual(now, then, `${step} was redone after it had landed.`);
    }

    assert.equal(this.git("status", "--porcelain"), "", "The user's checkout has changed.");
    // Git commands that a kill has orphaned end by themselves. An agent's `sleep 600` does not.
    for (let tries = 200; tries > 0 && processesOf(this.dir).length > 0; tries--) await sleep(100);
    assert.deepEqual(processesOf(this.dir), [], "Processes were left alive.");
  }

  #starts(step) {
    const lines = fs.readFileSync(this.#path("starts"), "utf8").split("\n");
    return lines.filter((line) => line === step).length;
  }

  git(...args) {
    return execFileSync(GIT, args, {
      cwd: this.#path("repo"),
      env: this.#env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  #path(name) {
    return path.join(this.dir, name);
  }
}
