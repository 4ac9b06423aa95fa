/** @module-tag slow */
import { spawnSync } from "node:child_process";
import { expect } from "vitest";
import { configured } from "../limits/support.ts";
import { need } from "../support/programs.ts";
import { test, WRITE } from "../support/project.ts";
import { backlogTask, issues } from "./samples.ts";

test("work that was called off is skipped, and the run says why", async ({ project }) => {
  project.create(issues({ id: "a", status: "deferred" }, { id: "b" }));
  project.agent(WRITE);
  const result = (await project.run()).exits(0);
  expect(result.states).toEqual(["skipped", "completed"]);
  expect(result.stderr).toContain("a is skipped, since its status is `deferred`.");
  expect(result.json.steps[0].reason).toBe("Not run, since its status is `deferred`.");
  expect((await project.proctor("retry", "a")).exits(2).stderr).toContain(
    "Change that in the plan",
  );
  expect((await project.proctor("tick")).exits(0).stdout).toContain("bd close b");
});

test("a folder of Backlog.md's tasks runs in order, and is ticked", async ({ project }) => {
  project.create("1. Unused\n");
  project.write({
    "backlog/tasks/task-1 - a.md": backlogTask(1, "To Do", "dependencies: [TASK-02]"),
    "backlog/tasks/task-2 - b.md": backlogTask(2, "In Progress"),
    "backlog/tasks/task-3 - c.md": backlogTask(3, "Won't Do"),
  });
  const { steps } = (await project.proctor("plan", "backlog", "--json")).exits(0).json;
  expect(steps.map(({ after }) => after)).toEqual([["task-2"], [], ["task-1"]]);
  const agent = 'echo done > "$PROCTOR_STEP.txt"';
  (await project.proctor("run", "backlog", "--agent-cmd", agent)).exits(0);
  expect((await project.proctor("tick", "backlog")).exits(0).stdout).toContain("Ticked 2 steps");
  const ticked = (await project.proctor("plan", "backlog", "--json")).exits(0).json;
  expect(ticked.steps.map(({ done }) => done)).toEqual([true, true, false]);
});

test("a story's reviewer is given its own acceptance criteria", async ({ project }) => {
  const story = (n, name) =>
    `### US-00${n}: ${name}\n\n**Acceptance Criteria:**\n- [ ] ${name} is quick\n- [ ] ${name} is quiet\n\n`;
  const agents = { critic: { command: 'cat > "$NOTES/review-$PROCTOR_STEP"' } };
  project.create(
    story(1, "Search") + story(2, "Export"),
    configured({ reviewer: "critic", agents }),
  );
  project.agent(WRITE);
  const { steps } = (await project.run()).exits(0).json;
  const prompt = project.note(`review-${steps[1].id}`);
  expect(prompt).toMatch(
    /each of which is a requirement.*1\. Export is quick\n2\. Export is quiet/s,
  );
  expect(prompt).not.toContain("Search is quick");
});

test("a run keeps the reading that it began with", async ({ project }) => {
  project.create("## Fase 1\n\n- Parse\n- Print\n\n## Fase 2\n\n- Ship\n");
  project.agent(WRITE);
  (await project.run("--dialect", "native", "--until", "parse")).exits(3);
  const resumed = (await project.run()).exits(0);
  expect(resumed.json.steps.map(({ id }) => id)).toEqual(["parse", "print", "ship"]);
  expect(resumed.stderr).toContain("began with this plan read as native");
});

test("at a terminal, a reading in doubt starts nothing until it is chosen", ({ project, skip }) => {
  const python = need({ skip }, "python3");
  project.create("## Fase 1\n\n- Parse\n- Print\n\n## Fase 2\n\n- Ship\n");
  project.agent(WRITE);
  const run = [...project.command, "run", "plan.md", "--agent-cmd", project.agentCommand];
  const answer = (input) =>
    spawnSync(python, ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...run], {
      cwd: project.repo,
      env: { ...project.env, TERM: "dumb" },
      encoding: "utf8",
      input,
    }).stdout;
  expect(answer("\n")).toMatch(
    /1\. As sections: 2 steps.*2\. As native: 3 steps.*Nothing was run/s,
  );
  expect(answer("2\n")).toMatch(/3 steps \(native\).*3 landed: 3/s);
});
