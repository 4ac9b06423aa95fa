import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { json } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { ListTasksRequest, SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { Client, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import {
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import fc from "fast-check";
import { expect, onTestFinished, vi } from "vitest";
import { answer } from "../../src/a2a/json-rpc.ts";
import { ownerTokenFile } from "../../src/socket/folder.ts";
import { serveHttp } from "../../src/socket/http.ts";
import { listen } from "../../src/socket/listener.ts";
import { newToken, TokenFilter } from "../../src/text/tokens.ts";
import { confined, needSandbox } from "../sandbox/support.ts";
import { need } from "../support/programs.ts";
import {
  bytesUnder,
  inOrder,
  PROCTOR,
  sideBySide,
  test,
  until,
  WRITE,
  writes,
} from "../support/project.ts";

const SHARE_CREDENTIAL = `printf '{"socket":"%s","token":"%s"}' "$PROCTOR_SOCKET" "$PROCTOR_TOKEN" > "$NOTES/key-$STEP-$TRY"
  raise "up-$STEP-$TRY"`;

async function credentialOf(project, step, attempt = 1) {
  await project.raised(`up-${step}-${attempt}`);
  return JSON.parse(project.note(`key-${step}-${attempt}`));
}

async function post(
  { socket, token },
  body,
  { method = "POST", headers = { "A2A-Version": "1.0" } } = {},
) {
  const authorization = token ? { Authorization: `Bearer ${token}` } : {};
  const request = http
    .request({ socketPath: socket, method, headers: { ...headers, ...authorization } })
    .end(body);
  const [response] = await once(request, "response");
  return { status: response.statusCode, ...(await json(response)) };
}

const rpc = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 7, method, params });
const evidence = (messageId, data, more = {}) => ({
  message: { messageId, role: "ROLE_AGENT", parts: [{ data }], ...more },
});

/** The official client, over the socket. */
async function clientFor(credential) {
  const fetchImpl = async (_, { body, headers }) => {
    const { status, ...reply } = await post(credential, body, { headers });
    return Response.json(reply, { status });
  };
  const card = { capabilities: {}, supportedInterfaces: [] };
  return new Client(
    await new JsonRpcTransportFactory({ fetchImpl }).create("http://proctor/", card),
    card,
  );
}

test("a worker reads and reports on its own attempt only, and the owner sees and cancels any", {
  tags: "slow",
}, async ({ project }) => {
  project.create(sideBySide(writes("a"), writes("b")) + inOrder(writes("c")));
  project.agent(`${SHARE_CREDENTIAL}; wait_for "go-$STEP"; ${WRITE}
    echo "my token is $PROCTOR_TOKEN"; report '{"ran":"'$PROCTOR_TOKEN'"}'`);
  const running = project.run();
  const [a, b] = [await credentialOf(project, "a"), await credentialOf(project, "b")];
  const owner = (await project.proctor("socket", "--json")).exits(0).json;
  const [asA, asOwner] = [await clientFor(a), await clientFor(owner)];
  const send = (...message) => asA.sendMessage(SendMessageRequest.fromJSON(evidence(...message)));
  const list = (client, params = {}) => client.listTasks(ListTasksRequest.fromJSON(params));
  const ids = ({ tasks }) => tasks.map(({ id }) => id);
  expect(fs.statSync(path.dirname(owner.socket)).mode & 0o777).toBe(0o700);

  const task = await asA.getTask({ id: "a" });
  expect(task).toMatchObject({
    contextId: owner.run,
    status: { state: TaskState.TASK_STATE_SUBMITTED },
  });
  expect(task.history[0].parts.map(({ content }) => content.value)).toMatchObject([
    project.prompt("a"),
    { title: "Build a", checks: ["test -f a.txt"], base: project.base },
  ]);
  expect(ids(await list(asA))).toEqual(["a"]);

  const claim = { state: "completed", question: "May I?", token: a.token };
  expect((await send("m1", claim)).status.state).toBe(TaskState.TASK_STATE_WORKING);
  await send("m1", { a: "duplicate" });
  for (const id of ["b", "unknown", owner.run]) {
    await expect(asA.getTask({ id })).rejects.toThrow(TaskNotFoundError);
    await expect(send("m2", {}, { taskId: id })).rejects.toThrow(TaskNotFoundError);
  }
  await expect(asA.cancelTask({ id: "a" })).rejects.toThrow(UnsupportedOperationError);
  const strangers = [
    { socket: owner.socket },
    { socket: a.socket },
    { ...owner, token: a.token },
    { ...a, token: owner.token },
  ];
  for (const stranger of strangers)
    expect((await post(stranger, rpc("CancelTask", { id: "b" }))).status).toBe(401);

  expect((await asOwner.getTask({ id: owner.run })).status.state).toBe(
    TaskState.TASK_STATE_WORKING,
  );
  const page = await list(asOwner, { pageSize: 2 });
  expect([ids(page), page.totalSize]).toEqual([["a", "b"], 3]);
  expect(ids(await list(asOwner, { pageToken: page.nextPageToken }))).toEqual(["c"]);
  expect(ids(await list(asOwner, { status: "TASK_STATE_WORKING" }))).toEqual(["a"]);

  project.raise("go-a");
  await until(
    async () =>
      (await asOwner.getTask({ id: "a" })).status.state === TaskState.TASK_STATE_COMPLETED,
  );
  expect((await post(a, rpc("SendMessage", evidence("late", {})))).status).toBe(401);
  await expect(asOwner.cancelTask({ id: "a" })).rejects.toThrow(TaskNotCancelableError);

  // Clients that never finish are there when the run ends.
  for (const start of ["", "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{"])
    net
      .connect(b.socket)
      .on("error", () => {})
      .write(start);
  expect((await asOwner.cancelTask({ id: "b" })).status.state).toBe(TaskState.TASK_STATE_CANCELED);
  const ended = (await running).exits(130);
  expect(ended.states).toEqual(["completed", "canceled", "pending"]);
  expect(fs.existsSync(path.dirname(owner.socket))).toBe(false);

  const log = (await project.proctor("log", "a", "--json")).json.attempts[0];
  expect(log.evidence).toEqual([{ messageId: "m1", data: { ...claim, token: "[token]" } }]);
  expect(log).toMatchObject({ output: "my token is [token]\n", claimed: { ran: "[token]" } });
  expect(bytesUnder(project.env.PROCTOR_HOME).includes("ptk_")).toBe(false);
  expect(ended.all).not.toContain("ptk_");
});

test("bad, excess and late requests change nothing, and a dead run's socket is cleared away", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(`if [ $TRY = 1 ]; then (cd ${project.repo}; node ${PROCTOR} socket > "$NOTES/asked" 2>&1); fi
    if [ $TRY = 2 ]; then trap '' TERM; fi; ${SHARE_CREDENTIAL}; wait_for go; ${WRITE}`);
  const first = project.run();
  const a = await credentialOf(project, "a");
  expect(project.note("asked")).toContain("Only a person can do this");

  const deep = JSON.parse(`${'{"a":'.repeat(40)}1${"}".repeat(40)}`);
  const refused = [
    ["{", -32700],
    [Buffer.from('"\xff"', "latin1"), -32700],
    [`[${rpc("ListTasks")}]`, -32600],
    ['{"jsonrpc":"2.0","method":"ListTasks"}', -32600],
    [rpc("constructor"), -32601],
    [rpc("GetTask", ["a"]), -32602],
    [rpc("ListTasks", { pageSize: 101 }), -32602],
    [rpc("SendMessage", evidence("", {})), -32602],
    [rpc("SendMessage", evidence("m", deep)), -32602],
    [rpc("SendMessage", evidence("m", {}, { parts: [null] })), -32602],
    [rpc("GetTaskPushNotificationConfig"), -32003],
    [rpc("SendStreamingMessage"), -32004],
    [rpc("SendMessage", evidence("m", {}, { parts: [{ text: "done" }] })), -32005],
  ];
  for (const [body, code] of refused)
    expect((await post(a, body)).error?.code, String(body)).toBe(code);
  expect(await post(a, rpc("ListTasks"), { headers: {} })).toMatchObject({
    id: 7,
    error: { code: -32009 },
  });
  expect((await post(a, "", { method: "GET" })).status).toBe(405);
  const sized = (length) =>
    post(a, rpc("SendMessage", evidence("m0", { output: "x".repeat(length) })));
  expect((await sized(2_000_000)).status).toBe(413);
  expect(await sized(65_000)).toHaveProperty("result");
  for (let n = 1; n < 100; n++) await post(a, rpc("SendMessage", evidence(`m${n}`, { n })));
  expect((await post(a, rpc("SendMessage", evidence("m100", {})))).error.message).toContain(
    "at most 100",
  );

  first.child.kill("SIGKILL");
  await first;
  const second = project.run();
  const next = await credentialOf(project, "a", 2);
  expect(fs.existsSync(path.dirname(a.socket))).toBe(false);
  expect(fs.readdirSync(path.join(project.env.PROCTOR_HOME, "tokens"))).toHaveLength(1);
  expect((await post({ ...next, token: a.token }, rpc("ListTasks"))).status).toBe(401);

  // This agent outlasts the request to end, so its token is valid while its attempt is closed.
  const owner = {
    socket: path.join(path.dirname(next.socket), "run.sock"),
    token: fs.readFileSync(ownerTokenFile({ path: project.env.PROCTOR_HOME }, next.socket), "utf8"),
  };
  const [{ contextId }] = (await post(owner, rpc("ListTasks"))).result.tasks;
  const { result } = await post(owner, rpc("CancelTask", { id: contextId }));
  expect(result.status.state).toBe("TASK_STATE_CANCELED");
  expect(await post(next, rpc("SendMessage", evidence("late", {})))).toMatchObject({
    error: { code: -32004 },
  });
  project.raise("go");
  (await second).exits(130);
  expect(project.onBranch("a.txt")).toBeNull();
  const { attempts } = (await project.proctor("log", "a", "--json")).json;
  expect(attempts.map(({ evidence }) => evidence.length)).toEqual([100, 0]);
});

test("a sandboxed agent sends evidence with curl, and sees neither the owner's socket nor its token", async ({
  project,
  skip,
}) => {
  needSandbox(project, skip);
  project.link(need({ skip }, "curl"));
  project.create(inOrder(writes("a")));
  project.agent(`${WRITE}; ls -A "$(dirname "$PROCTOR_SOCKET")" "$PROCTOR_HOME/tokens" > "$NOTES/seen"
    curl -sS --unix-socket "$PROCTOR_SOCKET" -H "Authorization: Bearer $PROCTOR_TOKEN" -H 'A2A-Version: 1.0' \\
      -d '${rpc("SendMessage", evidence("tests", { passed: 12 }))}' http://proctor/`);

  (await project.run(...confined(project))).exits(0);

  expect(project.note("seen")).toMatch(/^\S+:\nagent.sock\n$/);
  expect((await project.proctor("log", "a")).stdout).toContain('message tests: {"passed":12}');
});

test("idle clients are limited in number and time, and keep no wake out", async ({ project }) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const file = path.join(project.dir, "s");
  const handlers = { onConnect: vi.fn(), onData: vi.fn() };
  const close = await listen(file, handlers);
  const idle = Array.from({ length: 128 }, () => net.connect(file));
  await Promise.all(idle.map((client) => once(client, "connect")));

  await once(net.connect(file), "close");
  expect(handlers.onConnect).toHaveBeenCalledTimes(129);
  expect(idle.filter((client) => client.destroyed)).toEqual([]);
  vi.advanceTimersByTime(10_000);
  await Promise.all(idle.map((client) => once(client, "close")));
  expect(handlers.onData).not.toHaveBeenCalled();
  await close();
});

test("a client that is still writing when its answer comes meets no broken pipe", async ({
  project,
}) => {
  const file = path.join(project.dir, "s");
  onTestFinished(
    await listen(file, { onData: async (connection) => serveHttp(connection, () => null) }),
  );
  const client = net.connect({ path: file, allowHalfOpen: true });
  client.write("POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n{}");
  await once(client.resume(), "end");
  await setImmediate();

  expect(await once(client.end("\r\n"), "close")).toEqual([false]);
});

test("an internal error's text is not sent", async () => {
  const GetTask = () => fs.readFileSync("/no/such/store");
  const { error } = await answer(Buffer.from(rpc("GetTask")), "1.0", { GetTask });
  expect(error).toEqual({ code: -32603, message: "The request could not be carried out." });
});

test("tokens are taken out of output however it is cut, and every other byte is kept", () => {
  const token = newToken();
  const piece = fc.constantFrom(token, "p", "ptk_", "ptk_12 ", "é", "\n");
  fc.assert(
    fc.property(fc.array(piece), fc.integer({ min: 1, max: 50 }), (pieces, size) => {
      const bytes = Buffer.from(pieces.join(""));
      const filter = new TokenFilter();
      const passed = [];
      for (let at = 0; at < bytes.length; at += size)
        passed.push(filter.pass(bytes.subarray(at, at + size)));
      expect(Buffer.concat(passed) + filter.rest).toBe(
        pieces.join("").replaceAll(token, "[token]"),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
