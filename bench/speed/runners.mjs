// Three ways to run a plan, to be compared: proctor, a shell loop and ralphy. Each resolves to the
// seconds that it took. A step's id is `NAME` or `NAME-SECONDS`: its agent sleeps for that long,
// then writes `ID.txt`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { PROCTOR, planOf } from "../scratch-dir.mjs";

const RALPHY = "ralphy-cli@4.7.2";
const RALPHY_FOLDER = fileURLToPath(
  new URL("../../node_modules/.cache/bench/ralphy", import.meta.url),
);

const WORK = 'case $id in *-*) sleep "${id#*-}";; esac; echo "$id" > "$id.txt"';
const AGENT = `cat > /dev/null; id=$PROCTOR_STEP; ${WORK}`;

/**
 * A fake `claude` for ralphy, which runs the program of that name and expects it to commit. Ralphy
 * cannot merge a branch that has changed its list of tasks.
 */
const fakeClaude = (work) => `#!/bin/sh
prompt="$* $(cat)"; id=\${prompt#*Write step_}; id=\${id%%_*}; ${work}
git add --all . ':!tasks.yaml' && git commit --quiet --message "$id"
echo '{"type":"result","result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}'
`;

const sources = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, i) => [`src/d${i % 50}/f${i}.txt`, `line ${i}\n`.repeat(20)]),
  );

export class PlanRunners {
  #scratch;

  constructor(scratch) {
    this.#scratch = scratch;
  }

  async proctor({ ids, files, together, flags = [], nodeFlags = [], env, onOutput }) {
    const cwd = this.#scratch.repository({
      ...sources(files),
      "plan.md": planOf(ids, together ? "-" : "1."),
    });
    const args = [...nodeFlags, PROCTOR, "run", "plan.md", "--agent-cmd", AGENT, ...flags];
    const running = this.#scratch.start(process.execPath, args, { cwd, env });
    const seconds = await this.#verifiedTime(running, cwd, "proctor/plan", ids);
    onOutput?.(running.output);
    return seconds;
  }

  /** The baseline: a minimal shell loop that checks each commit in a separate worktree. */
  loop({ ids, files }) {
    const cwd = this.#scratch.repository(sources(files));
    const script = `set -e; git worktree add -q -b work "$PWD-work"; git worktree add -q --detach "$PWD-check"
      check=$PWD-check; cd "$PWD-work"
      for id in ${ids.join(" ")}; do
        echo prompt | PROCTOR_STEP=$id sh -c "$1"
        git add --all; git commit -qm $id
        git -C "$check" checkout -qf --detach work; git -C "$check" clean -qffdx
        (cd "$check"; sh -c "test -f $id.txt")
      done`;
    return this.#verifiedTime(
      this.#scratch.start("sh", ["-c", script, "sh", AGENT], { cwd }),
      cwd,
      "work",
      ids,
    );
  }

  ralphy({ ids, files, together }) {
    const tasks = ids.map((id) => ({ id, group: together ? 1 : 0 }));
    const running = this.startRalphy({ files: sources(files), tasks, work: WORK });
    return this.#verifiedTime(running, running.cwd, "main", ids);
  }

  /** `work` is a shell command that does the task `$id`. A group's tasks run side by side. */
  startRalphy({ files, tasks, work }) {
    const entry = path.join(RALPHY_FOLDER, "node_modules/ralphy-cli/bin.js");
    if (!fs.existsSync(entry))
      execFileSync("npm", [
        "install",
        "--prefix",
        RALPHY_FOLDER,
        "--ignore-scripts",
        "--no-audit",
        RALPHY,
      ]);
    const claude = path.join(this.#scratch.bin, "claude");
    if (!fs.existsSync(claude)) this.#scratch.allow("which");
    fs.writeFileSync(claude, fakeClaude(work), { mode: 0o755 });
    const list = tasks.map(
      ({ id, group }) =>
        `  - title: Write step_${id}_\n${group ? `    parallel_group: ${group}\n` : ""}`,
    );
    const cwd = this.#scratch.repository({ ...files, "tasks.yaml": `tasks:\n${list.join("")}` });
    const parallel = tasks.some(({ group }) => group) ? ["--parallel", "--max-parallel", "4"] : [];
    const args = [entry, "--yaml", "tasks.yaml", ...parallel];
    return Object.assign(this.#scratch.start(process.execPath, args, { cwd }), { cwd });
  }

  /**
   * Returns the seconds that a run took, after checking that every step's file is on the branch.
   */
  async #verifiedTime(running, cwd, branch, ids) {
    const seconds = await running.ended;
    const landed = new Set(this.#scratch.git(cwd, "ls-tree", "--name-only", branch).split("\n"));
    const missing = ids.filter((id) => !landed.has(`${id}.txt`));
    assert.deepEqual(missing, [], running.output.slice(-2000));
    return seconds;
  }
}
