import fs from "node:fs";
import { expect } from "vitest";
import { Store } from "../../src/store/store.ts";
import { inOrder, PROCTOR, sideBySide, test, until, WRITE, writes } from "../support/project.ts";
import { message, request, said, serve, withRepo } from "./support.ts";

function runState(project, id) {
  const store = new Store(project.env);
  const { state } = store.journal(store.run(id));
  store.close();
  return state;
}

const NOW = { returnImmediately: true };

test.concurrent("a plan streams its steps, ends with receipts, starts once and stays completed", async ({
  project,
}) => {
  project.create("", { "proctor.toml": "pr = true\n" }); // With no remote, a run that heeded this would not start.
  project.agent(
    `${WRITE}; env > "$NOTES/env"; node ${PROCTOR} serve --port 0 2> "$NOTES/nested"; wait_for seen`,
  );
  const server = await serve(project, withRepo(project), {
    PROCTOR_SERVE_TOKEN: "a-token-of-my-own-choice",
  });
  const raw = Buffer.from(`\uFEFF${inOrder(writes("a")).replaceAll("\n", "\r\n")}`).toString(
    "base64",
  );
  const plan = message("", {
    parts: [
      { raw, mediaType: "text/markdown" },
      { data: { repository: "repo", name: "../My plan" } },
    ],
  });

  const twin = server.send(plan);
  const events = [];
  for await (const event of server.stream(plan)) {
    events.push(event);
    project.raise("seen");
  }
  const { id, metadata } = events[0].task;
  expect(metadata).toMatchObject({
    run: id,
    branch: expect.stringMatching(/^proctor\/my-plan-\w{8}$/),
  });
  const [step, { artifactUpdate }, last] = events.slice(-3);
  expect(step.statusUpdate).toMatchObject({
    status: { state: "TASK_STATE_WORKING" },
    metadata: { step: { id: "a", state: "completed" } },
  });
  const commit = project.git("rev-parse", metadata.branch);
  expect(artifactUpdate.artifact.parts[0].data.receipts).toMatchObject([
    { step: "a", commit, checks: [{ passed: true }] },
  ]);
  expect(last.statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  const task = await twin;
  expect(task).toMatchObject({
    id,
    status: last.statusUpdate.status,
    artifacts: [artifactUpdate.artifact],
  });
  expect(project.starts()).toEqual(["a"]);
  expect(JSON.stringify(events)).not.toContain(project.dir);
  expect(project.note("env")).not.toContain(server.token);
  expect(project.note("nested")).toContain("Only a person can start the server");

  (await project.proctor("tell", "--step", "a", "Do it again")).exits(0);
  expect(await server.send(plan)).toEqual(task);
  expect(
    JSON.parse((await request(`${server.url}/api/runs/${id}`, server.headers)).body).steps[0].state,
  ).toBe("pending");
  const listed = async (params) => (await server.rpc("ListTasks", params)).result.tasks[0];
  expect(await listed({})).not.toHaveProperty("artifacts");
  expect((await listed({ includeArtifacts: true })).artifacts).toEqual(task.artifacts);
});

test.concurrent("messages answer questions and approve nothing; the owner's approval lets the run go on", async ({
  project,
}) => {
  project.create("");
  project.agent(
    `${WRITE}; case $STEP$TRY in a1|b1) report "{\\"question\\":\\"Which $STEP?\\"}";; esac`,
  );
  const server = await serve(project, withRepo(project));
  const asked = await server.send(
    message(sideBySide(writes("a"), writes("b"), `[approval] ${writes("gated")}`)),
  );
  expect(asked.status.state).toBe("TASK_STATE_INPUT_REQUIRED");
  expect(said(asked)).toBe("Step a asks: Which a?\n\nStep b asks: Which b?");

  const taskId = asked.id;
  await expect(server.send(message("This one", { taskId }))).rejects.toThrow(
    /Several steps ask.*a, b/,
  );
  await expect(
    server.send(message("Yes", { taskId, metadata: { step: "gated" } })),
  ).rejects.toThrow(/not open/);
  await expect(server.send(message(" ", { taskId, metadata: { step: "a" } }))).rejects.toThrow(
    /empty/,
  );
  const first = message("The red one", { taskId, metadata: { step: "a" } });
  expect((await server.send(first, NOW)).status.state).toBe("TASK_STATE_WORKING");
  await server.send(first, NOW);
  const gated = await server.send(message("The blue one", { taskId }));
  expect(said(gated)).toMatch(/gated waits.*No message can settle this/);
  expect(project.prompt("a", 2)).toContain("The red one");
  expect(gated.history.slice(1).map(({ parts }) => parts[0].text)).toEqual([
    "Which a?",
    "The red one",
    "Which b?",
    "The blue one",
  ]);
  expect((await server.get(taskId, 1)).history).toEqual(gated.history.slice(-1));
  await expect(server.send(message("I approve", { taskId }))).rejects.toThrow(/cannot approve/);

  const states = [];
  for await (const event of server.subscribe(taskId)) {
    if (event.task) (await project.proctor("approve", "gated")).exits(0);
    states.push((event.task ?? event.statusUpdate)?.status.state);
  }
  expect([states[0], states.at(-1)]).toEqual(["TASK_STATE_INPUT_REQUIRED", "TASK_STATE_COMPLETED"]);
});

test.concurrent("a run outlives its server, and is resumed when its supervisor has died", {
  tags: "slow",
}, async ({ project }) => {
  project.create("", { "proctor.toml": "attempts = 1\n" });
  project.agent(`raise "up$TRY"; wait_for go; echo wrong > wrong.txt`);
  const first = await serve(project, withRepo(project));
  const events = first.stream(message(inOrder(writes("a"))));
  const { id } = (await events.next()).value.task;
  await project.raised("up1");
  (await first.stop()).exits(130);
  process.kill(runState(project, id).supervisor.pid, "SIGKILL"); // Throws if it has not outlived the server.

  const second = await serve(project, withRepo(project));
  expect(second.token).toBe(first.token);
  const states = [];
  for await (const event of second.subscribe(id)) {
    if (event.task) await project.raised("up2").then(() => project.raise("go"));
    states.push((event.task ?? event.statusUpdate).status.state);
  }
  expect([...new Set(states)]).toEqual(["TASK_STATE_WORKING", "TASK_STATE_FAILED"]);
  expect(said(await second.get(id))).toContain("Step a failed");
});

test.concurrent("followers are limited, those that leave make room, and a cancel ends the run", {
  tags: "slow",
}, async ({ project }) => {
  project.create("");
  project.agent("raise up; wait_for never");
  const server = await serve(project, withRepo(project));
  const { id } = await server.send(message(inOrder(writes("a"))), NOW);
  await project.raised("up");

  const leave = new AbortController();
  const streams = await Promise.all(
    Array.from({ length: 64 }, () =>
      server.post("SubscribeToTask", { id }, { signal: leave.signal }),
    ),
  );
  expect(new Set(streams.map(({ headers }) => headers.get("content-type")))).toEqual(
    new Set(["text/event-stream"]),
  );
  await expect(server.send(message(inOrder(writes("b"))))).rejects.toThrow(/64 callers/);
  leave.abort();
  const stream = await until(async () => {
    const response = await server.post("SubscribeToTask", { id });
    return response.headers.get("content-type") === "text/event-stream" && response;
  });

  expect((await server.cancel(id)).status.state).toBe("TASK_STATE_CANCELED");
  expect((await stream.text()).trim().split("\n").at(-1)).toContain("TASK_STATE_CANCELED");
  await until(() => runState(project, id).ending?.state === "canceled");
  await expect(server.cancel(id)).rejects.toThrow(/has ended as canceled/);
  expect(project.starts()).toEqual(["a"]);
  expect(server.output.stderr).toBe("");
});

test.concurrent("a run that refuses to start is a rejected task that names no folder and leaves no plan", {
  tags: "slow",
}, async ({ project }) => {
  project.git("init", "--quiet");
  const server = await serve(project, withRepo(project));
  const task = await server.send(message(inOrder(writes("a", "provider: nobody"))));
  expect(task.status.state).toBe("TASK_STATE_REJECTED");
  expect(said(task)).toMatch(/^Nothing was run\. (plan\.md|This repository)/);
  expect(fs.readdirSync(`${project.env.PROCTOR_HOME}/served`)).toEqual([]);
});
