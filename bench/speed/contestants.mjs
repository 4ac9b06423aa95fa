// Three ways to get through a plan: proctor, a shell loop and ralphy. Each resolves to the seconds that it took.
// A step's id is `NAME` or `NAME-SECONDS`: its agent sleeps for that long, then writes `ID.txt`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { PROCTOR, pathOf, planOf } from "../workbench.mjs";

const RALPHY = "ralphy-cli@4.7.2";
const RALPHY_FOLDER = fileURLToPath(
  new URL("../../node_modules/.cache/bench/ralphy", import.meta.url),
);

const WORK = 'case $id in *-*) sleep "${id#*-}";; esac; echo "$id" > "$id.txt"';
const AGENT = `cat > /dev/null; id=$PROCTOR_STEP; ${WORK}`;

/** Ralphy starts whatever is called `claude`, and leaves the commit to it. */
const STAND_IN = `#!/bin/sh
prompt="$* $(cat)"; id=\${prompt#*Write step_}; id=\${id%%_*}; ${WORK}
git add --all && git commit --quiet --message "$id"
echo '{"type":"result","result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}'
`;

const sources = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, i) => [`src/d${i % 50}/f${i}.txt`, `line ${i}\n`.repeat(20)]),
  );

export class Contestants {
  #bench;

  constructor(bench) {
    this.#bench = bench;
  }

  async proctor({ ids, files, together, flags = [], nodeFlags = [], env, onOutput }) {
    const cwd = this.#bench.repository({
      ...sources(files),
      "plan.md": planOf(ids, together ? "-" : "1."),
    });
    const args = [...nodeFlags, PROCTOR, "run", "plan.md", "--agent-cmd", AGENT, ...flags];
    const running = this.#bench.start(process.execPath, args, { cwd, env });
    const seconds = await this.#confirmed(running, cwd, "proctor/plan", ids);
    onOutput?.(running.output);
    return seconds;
  }

  /** The least that checks each commit away from its agent. */
  loop({ ids, files }) {
    const cwd = this.#bench.repository(sources(files));
    const script = `set -e; git worktree add -q -b work "$PWD-work"; git worktree add -q --detach "$PWD-check"
      check=$PWD-check; cd "$PWD-work"
      for id in ${ids.join(" ")}; do
        echo prompt | PROCTOR_STEP=$id sh -c "$1"
        git add --all; git commit -qm $id
        git -C "$check" checkout -qf --detach work; git -C "$check" clean -qffdx
        (cd "$check"; sh -c "test -f $id.txt")
      done`;
    return this.#confirmed(
      this.#bench.start("sh", ["-c", script, "sh", AGENT], { cwd }),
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
    const { bin } = this.#bench;
    if (!fs.existsSync(path.join(bin, "claude"))) {
      fs.writeFileSync(path.join(bin, "claude"), STAND_IN, { mode: 0o755 });
      fs.symlinkSync(pathOf("which"), path.join(bin, "which"));
    }
    const tasks = ids.map(
      (id) => `  - title: Write step_${id}_\n${together ? "    parallel_group: 1\n" : ""}`,
    );
    const cwd = this.#bench.repository({
      ...sources(files),
      "tasks.yaml": `tasks:\n${tasks.join("")}`,
    });
    const args = [
      entry,
      "--yaml",
      "tasks.yaml",
      ...(together ? ["--parallel", "--max-parallel", "4"] : []),
    ];
    return this.#confirmed(this.#bench.start(process.execPath, args, { cwd }), cwd, "main", ids);
  }

  /** A time counts only if every step's file reached the branch. */
  async #confirmed(running, cwd, branch, ids) {
    const seconds = await running.ended;
    const landed = new Set(this.#bench.git(cwd, "ls-tree", "--name-only", branch).split("\n"));
    const missing = ids.filter((id) => !landed.has(`${id}.txt`));
    assert.deepEqual(missing, [], running.output.slice(-2000));
    return seconds;
  }
}
