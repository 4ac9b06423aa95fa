import fs from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { StreamedReply } from "../../src/serve/a2a/streamed-reply.ts";
import { addressFrom, hostsOf } from "../../src/serve/address.ts";
import { inOrder, Project, writes } from "../support/project.ts";
import { message, request, said, serve, withRepo } from "./support.ts";

const PLAN = inOrder(writes("a"));
const project = new Project();
let server;
beforeAll(async () => {
  project.create("");
  server = await serve(project, withRepo(project));
});
afterAll(() => project.dispose());

test("only the card and the front page are public, and the rest wants the token and this server's name", async () => {
  const { url, token, headers } = server;
  for (const path of ["/api/runs", "/api/runs/x", "/a2a", "/nowhere"]) {
    for (const authorization of ["", "Bearer wrong", `Bearer ${token}x`, token])
      expect((await request(url + path, { authorization })).status).toBe(401);
    expect((await request(url + path, { ...headers, host: "other.example" })).status).toBe(403);
  }
  expect(
    (await request(`${url}/api/runs`, { ...headers, host: `LocalHost:${new URL(url).port}` })).body,
  ).toBe("[]");
  expect((await request(`${url}/api/runs/x`, headers)).status).toBe(404);
  const [page, card] = [await request(url), await request(`${url}/.well-known/agent-card.json`)];
  expect(page.body).toContain('src="assets/app.js"');
  expect((await request(`${url}/assets/app.js`)).status).toBe(200);
  expect(card.headers).toMatchObject({ "cache-control": "max-age=300", etag: expect.any(String) });
  expect(JSON.stringify([page, card])).not.toContain(token);
  expect(fs.statSync(`${project.env.PROCTOR_HOME}/serve-token`).mode & 0o777).toBe(0o600);
});

test("a port in use gets one sentence and replaces no token; a server with no repository rejects plans", async () => {
  const { port } = new URL(server.url);
  const refused = (await project.proctor("serve", "--port", port, "--new-token")).exits(2);
  expect(refused.all).toBe(
    `Port ${port} is in use; choose another with --port, or give --port 0 for any free one.\n`,
  );
  expect(fs.readFileSync(`${project.env.PROCTOR_HOME}/serve-token`, "utf8").trim()).toBe(
    server.token,
  );

  const other = await serve(project, ["--new-token"]);
  expect(other.token).not.toBe(server.token);
  expect(said(await other.send(message(PLAN)))).toContain("listed no repository");
});

test("other machines are served only behind an https origin", () => {
  expect(() => addressFrom({ host: "0.0.0.0" })).toThrow(/--public-url/);
  expect(() => addressFrom({ host: "127.example.com", publicUrl: "http://p.example" })).toThrow(
    /TLS/,
  );
  expect(() => addressFrom({ publicUrl: "https://p.example/path" })).toThrow(/no path/);
  expect(() => addressFrom({ port: "80a" })).toThrow(/--port/);
  expect([...hostsOf(addressFrom({ host: "::", publicUrl: "https://P.example" }))]).toEqual(
    expect.arrayContaining(["p.example", "p.example:443", "[::1]:7420"]),
  );
});

test.for([
  ["plain words", message("Hello there"), /plan:1: the plan has no steps/],
  [
    "an unlisted repository",
    message(PLAN, { metadata: { repository: "elsewhere" } }),
    /one of: repo\./,
  ],
  ["a flag", message(PLAN, { metadata: { agentCmd: "true" } }), /cannot set "agentCmd"/],
  ["an unknown dialect", message(PLAN, { metadata: { dialect: "x" } }), /dialect must be/],
  ["two plans", message("", { parts: [{ text: PLAN }, { text: PLAN }] }), /exactly one/],
  ["an oversized plan", message("x".repeat(10 * 2 ** 20 + 1)), /limit of 10 MB/],
])("%s: the task is rejected with the reason, and can be fetched", async ([, sent, reason]) => {
  const task = await server.send(sent);
  expect(task.status.state).toBe("TASK_STATE_REJECTED");
  expect(said(task)).toMatch(reason);
  expect(await server.get(task.id)).toEqual(task);
});

test("tasks are listed latest first, by page, context, state and time", async () => {
  for (const words of ["One", "Two", "Three"])
    await server.send(message(words, { contextId: "mine" }));
  const list = async (params) =>
    (await server.rpc("ListTasks", { contextId: "mine", ...params })).result;
  const { tasks } = await list({});
  const times = tasks.map(({ status }) => status.timestamp);
  expect(times).toEqual(times.toSorted().reverse());
  const first = await list({ pageSize: 2 });
  await server.send(message("Four", { contextId: "mine" }));
  const second = await list({ pageSize: 2, pageToken: first.nextPageToken });
  expect([...first.tasks, ...second.tasks]).toEqual(tasks);
  expect(second).toMatchObject({ nextPageToken: "", totalSize: 4 });
  expect((await list({ status: "TASK_STATE_WORKING" })).tasks).toEqual([]);
  expect(
    (await list({ status: "TASK_STATE_REJECTED", statusTimestampAfter: times[2] })).totalSize,
  ).toBe(4);
  expect((await list({ statusTimestampAfter: "2999-01-01T00:00:00Z" })).totalSize).toBe(0);
});

test("errors have the specification's codes", async () => {
  const { id } = await server.send(message("Hello"));
  const sending = (more, configuration) => [
    "SendMessage",
    { message: message(PLAN, more), configuration },
  ];
  const withHeader = (name, value) => ({ headers: { ...server.headers, [name]: value } });
  for (const [code, ...call] of [
    [-32001, "GetTask", { id: "none" }],
    [-32001, "SubscribeToTask", { id: "none" }],
    [-32001, ...sending({ taskId: "none" })],
    [-32002, "CancelTask", { id }],
    [-32003, "CreateTaskPushNotificationConfig", {}],
    [-32003, ...sending({}, { taskPushNotificationConfig: {} })],
    [-32004, "SubscribeToTask", { id }],
    [-32004, "GetExtendedAgentCard", {}],
    [-32004, ...sending({ taskId: id })],
    [-32005, ...sending({ parts: [{ raw: "AAAA", mediaType: "image/png" }] })],
    [-32005, ...sending({ parts: [{ raw: "//4=" }] })],
    [-32005, ...sending({ parts: [{ url: `${server.url}/plan.md` }] })],
    [-32005, "GetTask", { id }, withHeader("content-type", "text/plain")],
    [-32009, "GetTask", { id }, withHeader("a2a-version", "0.3")],
    [-32601, "Approve", {}],
    [-32602, ...sending({ parts: [] })],
    [-32602, ...sending({ messageId: "" })],
    [-32602, ...sending({ taskId: id, contextId: "other" })],
    [-32602, "GetTask", { id, historyLength: -1 }],
    [-32602, "ListTasks", { pageToken: "?" }],
    [-32602, "ListTasks", { statusTimestampAfter: "yesterday" }],
    [-32700, "GetTask", {}, { body: "{" }],
  ])
    expect((await server.rpc(...call)).error?.code, JSON.stringify(call)).toBe(code);
  expect(
    (await request(`${server.url}/a2a`, { ...server.headers, "content-length": 2 ** 26 }, "POST"))
      .status,
  ).toBe(413);
  expect(server.output.stderr).toBe("");
});

test("a feed keeps a silent connection alive, and does no work for a reader that has stopped", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let made = 0;
  async function* results() {
    await new Promise((resolve) => setTimeout(resolve, 20_000));
    for (;;) yield ++made;
  }
  const reader = StreamedReply.ofEvents(results()).body(1, expect.unreachable).getReader();
  const read = async () => String((await reader.read()).value);
  await vi.advanceTimersByTimeAsync(600_000);
  expect(made).toBe(1);
  expect([await read(), await read()]).toEqual([
    ": keep-alive\n\n",
    'data: {"jsonrpc":"2.0","id":1,"result":1}\n\n',
  ]);
  await reader.cancel();
  expect(vi.getTimerCount()).toBe(0);
});
