// Three ways to run a plan, to be compared: proctor, a shell loop and ralphy. Each resolves to the
// seconds that it took. A step's id is `NAME` or `NAME-SECONDS`: its agent sleeps for that long,
// then writes `ID.txt`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { PROCTOR, pathOf, planOf } from "../scratch-dir.mjs";

const RALPHY = "ralphy-cli@4.7.2";
const RALPHY_FOLDER = fileURLToPath(
  new URL("../../node_modules/.cache/bench/ralphy", import.meta.url),
);

const WORK = 'case $id in *-*) sleep "${id#*-}";; esac; echo "$id" > "$id.txt"';
const AGENT = `cat > /dev/null; id=$PROCTOR_STEP; ${WORK}`;

/** A fake `claude` for ralphy, which runs the program of that name and expects it to commit. */
const FAKE_CLAUDE = `#!/bin/sh
prompt="$* $(cat)"; id=\${prompt#*Write step_}; id=\${id%%_*}; ${WORK}
git add --all && git commit --quiet --message "$id"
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
    const { bin } = this.#scratch;
    if (!fs.existsSync(path.join(bin, "claude"))) {
      fs.writeFileSync(path.join(bin, "claude"), FAKE_CLAUDE, { mode: 0o755 });
      fs.symlinkSync(pathOf("which"), path.join(bin, "which"));
    }
    const tasks = ids.map(
      (id) => `  - title: Write step_${id}_\n${together ? "    parallel_group: 1\n" : ""}`,
    );
    const cwd = this.#scratch.repository({
      ...sources(files),
      "tasks.yaml": `tasks:\n${tasks.join("")}`,
    });
    const args = [
      entry,
      "--yaml",
      "tasks.yaml",
      ...(together ? ["--parallel", "--max-parallel", "4"] : []),
    ];
    return this.#verifiedTime(
      this.#scratch.start(process.execPath, args, { cwd }),
      cwd,
      "main",
      ids,
    );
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
