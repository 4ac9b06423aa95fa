import fs from "node:fs";
import { expect } from "vitest";
import { processTable } from "../../src/process/table.ts";
import { inOrder, PROCTOR, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

const RECORD = 'cat >> "$NOTES/notices"';
const notices = (project) =>
  (project.note("notices") ?? "").split("\n").slice(0, -1).map(JSON.parse);
const notice = (project, event, index = 0) =>
  until(() => notices(project).filter((sent) => sent.event === event)[index]);

test.concurrent("a question frees its slot and keeps its id; an answer to a withdrawn one is only a note", async ({
  project,
}) => {
  const plan = (wording) =>
    sideBySide(`${wording} ${writes("asks")}`, writes("free"), writes("later", "step-after: asks"));
  project.create(plan("First"));
  project.agent(`${WRITE}; case $STEP$TRY in
    asks1) report '{"question":"Which port?"}';;
    asks2) report '{"question":"Which host? $(touch pwned)"}';;
  esac`);
  const first = (await project.run("--jobs", "1")).exits(3);
  expect(first.states).toEqual(["input-required", "completed", "pending"]);
  const old = first.step("asks").question;

  const running = project.run(
    "--jobs",
    "1",
    "--wait",
    "--notify",
    `${RECORD}; echo "$PROCTOR_MESSAGE"`,
  );
  await until(() => running.output.stderr.includes("plan.md"));
  expect((await project.status()).step("asks")).toMatchObject({ question: old, attempts: 1 });

  project.write({ "plan.md": plan("Second") });
  const asked = await notice(project, "question");
  expect(asked).toMatchObject({
    step: "asks",
    message: "asks: Which host? $(touch pwned)",
    plan: "plan.md",
  });
  expect(
    (await project.proctor("answer", "asks", "--question", old, "Port 8080")).stdout,
  ).toContain("kept as a note");
  (await project.proctor("answer", "asks", "--question", asked.question, "On localhost")).exits(0);

  (await running).exits(0);
  expect(project.prompt("asks", 3)).toMatch(
    /Port 8080\n\nYou asked: Which host.*\nThe answer: On localhost/,
  );
  expect(project.prompt("asks", 3)).not.toContain("Which port?");
  expect(notices(project).map(({ event }) => event)).toEqual(["question", "ended"]);
  expect(project.git("status", "--porcelain")).toBe(" M plan.md");
});

test.concurrent("--detach returns at once, holds the plan, and stays up for an approval of the present wording", {
  tags: "slow",
}, async ({ project }) => {
  const plan = (wording) => inOrder(writes("a"), `[approval] ${wording} ${writes("b")}`);
  project.create(plan("Deploy to staging:"));
  project.agent(`wait_for go; ${WRITE}`);
  const { json, stderr } = (await project.run("--detach", "--notify", RECORD)).exits(0);
  const [, pid, log] = stderr.match(/as process (\d+)\.\nIts progress goes to (.*)/);
  expect(json.state).toBe("running");
  expect(processTable.find(Number(pid)).group).toBe(Number(pid));
  expect((await project.run("--detach")).exits(2).stderr).toContain(
    `already running, as process ${pid}`,
  );

  (await project.proctor("approve", "b")).exits(0);
  project.write({ "plan.md": plan("Deploy to production:") });
  project.raise("go");
  expect(await notice(project, "approval")).toMatchObject({ step: "b" });
  expect(project.starts()).toEqual(["a"]);

  (await project.proctor("approve", "--all")).exits(0);
  expect(await notice(project, "ended")).toMatchObject({ state: "completed" });
  await until(() => processTable.find(Number(pid)) === null);
  expect(fs.readFileSync(log, "utf8")).toContain("2 landed: ");
});

test.concurrent("the notify command may approve, an agent may not, and a failed notice only warns", async ({
  project,
}) => {
  const approve = `cd ${project.repo} && node ${PROCTOR} approve gated`;
  project.create(inOrder(writes("sly"), `[approval] ${writes("gated")}`));
  project.agent(`${WRITE}; if [ $STEP = sly ]; then (${approve}) 2> "$NOTES/refusal"; fi; true`);
  const notify = `if [ $PROCTOR_EVENT = approval ]; then ${approve}; else echo no route >&2; exit 1; fi`;

  const { json } = (await project.run("--wait", "--notify", notify)).exits(0);
  expect(project.note("refusal")).toContain("Only a person can do this");
  expect(json.warnings).toEqual(["The notify command failed. no route"]);
});
