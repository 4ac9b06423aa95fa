/** @module-tag slow */
import { expect } from "vitest";
import { fleetTest } from "../fleet/support.ts";
import { inOrder, item, sideBySide, writes } from "../support/project.ts";
import { survivors, WEB } from "./support.ts";

const test = fleetTest();

test("workers and verifiers start the supervisor's services", async ({ project, fleet }) => {
  project.create(inOrder(item("a", 'accept: test "$(node ask.js)" = 2')), WEB);
  project.agent('test "$(node ask.js)" = 1 && echo 2 > version');
  fleet.worker("one");
  fleet.worker("trusted", ["--verifier"]);

  (await fleet.run("--verifiers", "--attempts=1")).exits(0);

  expect(survivors(project)).toEqual([]);
});

test("each step of a fan-out has its own service, and a file of its variables", async ({
  project,
}) => {
  const lead = `[agents.lead]\ncommand = "${project.agentCommand}"\nsubagents = true\n`;
  project.create(sideBySide(writes("a"), writes("b")), {
    ...WEB,
    "proctor.toml": WEB["proctor.toml"] + lead,
  });
  project.agent(`node -p 'JSON.parse(process.env.PROCTOR_STEPS)
      .map((each) => [each.step, each.worktree, each.env].join(" ")).join("\\n")' |
    while read -r step worktree env; do
      (. "$env"; cd "$worktree"; node ask.js && echo "$PORT" > "$step.txt")
    done`);

  const flags = ["--agent=lead", "--fanout=native", "--attempts=1"];
  (await project.proctor("run", "plan.md", ...flags)).exits(0);

  expect(project.onBranch("a.txt")).not.toBe(project.onBranch("b.txt"));
  expect(project.onBranch("server.log")).toBeNull();
});
