import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import {
  fetchAgentCard,
  getTask,
  sendMessage,
  streamMessage,
  subscribeToTask,
} from "../src/index.ts";
import {
  chunk,
  envelope,
  events,
  HELLO,
  JSON_TYPE,
  MESSAGE,
  outcome,
  rpcError,
  SSE_TYPE,
  serve,
  task,
  update,
} from "./peer.ts";

const WHOLE = [task("WORKING"), chunk("héllo \uFFFD"), update("COMPLETED")];
const done = (id) => envelope(id, task("COMPLETED"));
const json = (body) => (id) => [200, JSON_TYPE, body(id)];
const result = (value) => json((id) => envelope(id, value));
const edited = (from, to) => json((id) => done(id).replace(from, to));
const sse = (body) => (id) => [200, SSE_TYPE, body(id)];
const stream = (...results) => sse((id) => events(id, ...results));
const whole = (edit) => sse((id) => edit(events(id, ...WHOLE)));
const lastEdited = (from, to) =>
  sse((id) => events(id, WHOLE[0], WHOLE[1]) + events(id, WHOLE[2]).replace(from, to));
const withParts = (...parts) => result({ message: { ...MESSAGE.message, parts } });
const cutAfter = (headers, body) => (id, response) =>
  response.writeHead(200, headers).write(body(id), () => response.destroy());

/**
 * Each row is a name, the peer's answer, and either the number of results or the kind of failure
 * and its words.
 */
function table(call, rows) {
  test.each(rows)("%s", async (...[, answer, expected, words = ""]) => {
    const peer = await serve(answer);
    const { values, error } = await outcome(call(peer));
    expect(error?.kind ?? values.length, error?.message).toBe(expected);
    expect(error?.message ?? "").toContain(words);
    expect(peer.requests).toHaveLength(1);
  });
}

describe("a single reply", () => {
  table(
    (peer) => sendMessage(peer, HELLO),
    [
      [
        "takes a media type in any case, with parameters",
        (id) => [200, { "content-type": "Application/JSON ; a=b" }, done(id)],
        1,
      ],
      ["takes a byte-order mark", json((id) => `\uFEFF${done(id)}`), 1],
      ["takes a message", result(MESSAGE), 1],
      [
        "takes snake case, numeric enums and nulls",
        result({ task: { id: "t", context_id: "c", status: { state: 3 } }, message: null }),
        1,
      ],
      [
        "takes every kind of part",
        withParts({ text: "" }, { raw: "aGk=" }, { url: "u" }, { data: null }),
        1,
      ],
      ["takes a reply of exactly the bound", json((id) => done(id).padEnd(2000)), 1],
      ["refuses one byte more", json((id) => done(id).padEnd(2001)), "response_too_large"],
      [
        "refuses a reply that never ends",
        (_, response) => response.writeHead(200, JSON_TYPE).write(" ".repeat(2001)),
        "response_too_large",
      ],
      ["refuses a redirect", () => [307, { location: "/other" }, ""], "protocol", "redirect"],
      ["refuses another jsonrpc", edited("2.0", "1.0"), "protocol", "JSON-RPC 2.0"],
      ["refuses a batch", json((id) => `[${done(id)}]`), "protocol", "JSON-RPC 2.0"],
      ["refuses a missing id", json(() => done(undefined)), "protocol", "request's id"],
      ["refuses the id as a string", json((id) => done(String(id))), "protocol", "request's id"],
      ["refuses a result whose id is null", json(() => done(null)), "protocol", "request's id"],
      ["refuses another request's error", json(() => rpcError("x")), "protocol", "request's id"],
      [
        "refuses a result with an error",
        edited("{", '{"error":{"code":1,"message":""},'),
        "protocol",
        "both",
      ],
      ["refuses neither", result(undefined), "protocol", "neither"],
      [
        "refuses an error with no code",
        json((id) => rpcError(id).replace("code", "x")),
        "protocol",
        "code",
      ],
      [
        "refuses HTML",
        (id) => [200, { "content-type": "text/html" }, done(id)],
        "protocol",
        "media type",
      ],
      [
        "refuses Latin-1",
        json((id) => Buffer.from(done(id).replace("c1", "é"), "latin1")),
        "protocol",
        "UTF-8",
      ],
      [
        "refuses a duplicate deep in an unknown field",
        edited("{", '{"x":[{"a":1,"\\u0061":2}],'),
        "protocol",
        "duplicate",
      ],
      [
        "refuses a duplicate __proto__",
        edited("{", '{"__proto__":1,"__proto__":1,'),
        "protocol",
        "duplicate",
      ],
      [
        "refuses a field in two spellings",
        result(task("WORKING", { context_id: "c2" })),
        "protocol",
        "two spellings",
      ],
      ["refuses trailing data", json((id) => `${done(id)}{}`), "protocol", "one JSON value"],
      [
        "refuses deep nesting",
        edited("{", `{"x":${"[".repeat(128)}${"]".repeat(128)},`),
        "protocol",
        "nested",
      ],
      ["refuses an unknown state", result(task("NAPPING")), "protocol", "result.task.status.state"],
      [
        "refuses a task with no id",
        result(task("WORKING", { id: undefined })),
        "protocol",
        "task.id is missing",
      ],
      ["refuses a wrong type", withParts({ text: 7 }), "protocol", "parts[0].text is not a string"],
      [
        "refuses a part of two kinds",
        withParts({ text: "a", url: "b", data: null }),
        "protocol",
        "exactly one",
      ],
      ["refuses bad base64", withParts({ raw: "a b!" }), "protocol", "base64"],
      ["refuses an update", result(update("COMPLETED")), "protocol", "exactly one"],
      [
        "refuses a task with an update",
        result({ ...task("WORKING"), ...update("FAILED") }),
        "protocol",
        "exactly one",
      ],
      [
        "refuses what is not HTTP",
        (_, response) => response.socket.end("SSH-2.0\r\n\r\n"),
        "protocol",
        "valid HTTP",
      ],
      [
        "refuses an unknown encoding",
        (id) => [200, { ...JSON_TYPE, "content-encoding": "zstd" }, done(id)],
        "protocol",
        "encoding",
      ],
      [
        "reports an error whose id is null",
        json(() => rpcError(null)),
        "remote_agent",
        "-32603: no",
      ],
      ["reports an error with status 500", (id) => [500, JSON_TYPE, rpcError(id)], "remote_agent"],
      [
        "reports a 503 of any size as unavailable",
        () => [503, JSON_TYPE, "x".repeat(5000)],
        "unavailable",
        "503",
      ],
      ["reports a 401", () => [401, JSON_TYPE, "{}"], "protocol", "check the credentials"],
      ["reports a hang-up", (_, response) => response.destroy(), "unavailable"],
      ["reports a hang-up inside the reply", cutAfter(JSON_TYPE, done), "unavailable"],
    ],
  );

  test("gives the result's own bytes, in a copy", async () => {
    const raw =
      '{ "task": {"id":"é\\\\","status":{"state":3}},\n "result": [12345678901234567890, 1.0, "\\"},:"] }';
    const peer = await serve(
      json((id) => `{"x":{"result":1},"r\\u0065sult" : ${raw} ,"jsonrpc":"2.0","id":${id}}`),
    );
    const reply = await sendMessage(peer, HELLO);
    reply.raw().fill(0);
    expect(Buffer.from(reply.raw()).toString()).toBe(raw);
  });
});

describe("a stream", () => {
  table(
    (peer) => streamMessage(peer, HELLO),
    [
      ["takes events with no id after one with an id", whole((text) => `id: 1\n${text}`), 3],
      ["takes lone CRs", whole((text) => text.replaceAll("\n", "\r")), 3],
      [
        "takes comments without limit",
        whole((text) => `${": ping\n".repeat(1000)}${text}: bye`),
        3,
      ],
      ["takes one message", stream(MESSAGE), 1],
      ["takes a message within a task", stream(task("WORKING"), MESSAGE, update("FAILED")), 3],
      ["takes an end at input-required", stream(task("WORKING"), update("INPUT_REQUIRED")), 2],
      ["takes an end at auth-required", stream(task("AUTH_REQUIRED")), 1],
      [
        "takes a lost connection after the last event",
        cutAfter(SSE_TYPE, (id) => events(id, ...WHOLE)),
        3,
      ],
      [
        "closes one that is held open after the last event",
        (id, response) => response.writeHead(200, SSE_TYPE).write(events(id, ...WHOLE)),
        3,
      ],
      [
        "refuses a repeated id",
        whole((text) => text.replaceAll("data:", "id: 7\ndata:")),
        "protocol",
        "repeated",
      ],
      [
        "refuses a repeated long id",
        whole((text) => text.replaceAll("data:", `id: ${"7".repeat(99)}\ndata:`)),
        "protocol",
        "repeated",
      ],
      [
        "refuses a cut before the blank line",
        whole((text) => text.slice(0, -1)),
        "protocol",
        "cut",
      ],
      ["refuses a cut inside a line", whole((text) => text.slice(0, -9)), "protocol", "cut"],
      [
        "refuses an end while working",
        stream(task("INPUT_REQUIRED"), update("WORKING")),
        "protocol",
        "working",
      ],
      ["refuses no events", stream(), "protocol", "no event"],
      ["refuses an unknown kind", stream({ surprise: {} }), "protocol", "exactly one"],
      [
        "refuses two kinds",
        stream({ ...chunk("a"), ...update("COMPLETED") }),
        "protocol",
        "exactly one",
      ],
      [
        "refuses another task's event",
        stream(task("WORKING"), update("COMPLETED", "t2")),
        "protocol",
        "another task",
      ],
      [
        "refuses an event after a terminal one",
        stream(...WHOLE, chunk("late")),
        "protocol",
        "after the last",
      ],
      ["takes a member after a later event's result", lastEdited(/}\n\n$/, ',"more":{}}\n\n'), 3],
      [
        "refuses a second result in a later event",
        lastEdited(/}\n\n$/, ',"result":{}}\n\n'),
        "protocol",
        "duplicate",
      ],
      [
        "refuses an error beside a later result",
        lastEdited(/}\n\n$/, ',"error":{}}\n\n'),
        "protocol",
        "both",
      ],
      [
        "refuses a duplicate in a later event",
        lastEdited('"status":', '"a":1,"a":":","status":'),
        "protocol",
        "duplicate",
      ],
      [
        "refuses another id in a later event",
        lastEdited('"id":', '"id":9'),
        "protocol",
        "request's id",
      ],
      [
        "refuses an event after a lone message",
        stream(MESSAGE, MESSAGE),
        "protocol",
        "after the last",
      ],
      ["refuses Latin-1", whole((text) => Buffer.from(text, "latin1")), "protocol", "UTF-8"],
      ["refuses a result as plain JSON", json(done), "protocol", "text/event-stream"],
      ["counts an event in bytes", stream(chunk("é".repeat(1000))), "response_too_large"],
      ["counts an event over its lines", sse(() => "data\n".repeat(1000)), "response_too_large"],
      [
        "refuses a line that never ends",
        (_, response) => response.writeHead(200, SSE_TYPE).write("x".repeat(2001)),
        "response_too_large",
      ],
      ["reports a plain JSON error", json(rpcError), "remote_agent", "-32603: no"],
      [
        "reports an error frame",
        sse((id) => `event: error\ndata: ${rpcError(id)}\n\n`),
        "remote_agent",
        "-32603: no",
      ],
      [
        "reports an error frame of plain text",
        sse(() => "event: error\ndata: out of\ndata: luck\n\n"),
        "remote_agent",
        "out of luck",
      ],
      ["reports a hang-up before any event", cutAfter(SSE_TYPE, () => ": hi\n\n"), "unavailable"],
    ],
  );

  test("names the task when the connection is lost", async () => {
    const peer = await serve(cutAfter(SSE_TYPE, (id) => events(id, task("WORKING"))));
    expect((await outcome(streamMessage(peer, HELLO))).error).toMatchObject({
      kind: "protocol",
      taskId: "t1",
    });
  });
});

describe.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])("%s", (encoding, pack) => {
  const packed = (type, body) => (id) => [200, { ...type, "content-encoding": encoding }, body(id)];
  table(
    (peer) => sendMessage(peer, HELLO),
    [
      ["is unpacked", packed(JSON_TYPE, (id) => pack(done(id))), 1],
      [
        "is counted once unpacked",
        packed(JSON_TYPE, (id) => pack(done(id).padEnd(100_000))),
        "response_too_large",
      ],
      [
        "must be whole",
        packed(JSON_TYPE, (id) => pack(done(id)).subarray(0, -3)),
        "protocol",
        "unpacked",
      ],
    ],
  );
  table(
    (peer) => streamMessage(peer, HELLO),
    [
      ["is unpacked in a stream", packed(SSE_TYPE, (id) => pack(events(id, ...WHOLE))), 3],
      [
        "is counted in a stream",
        packed(SSE_TYPE, (id) => pack(events(id, chunk("x".repeat(100_000))))),
        "response_too_large",
      ],
    ],
  );
});

describe("a call that names a task", () => {
  const other = { tenant: "", id: "t2" };
  table(
    (peer) => getTask(peer, other),
    [["refuses another task", result(task("WORKING").task), "protocol", "another task"]],
  );
  table(
    (peer) => subscribeToTask(peer, other),
    [["refuses another's stream", stream(...WHOLE), "protocol", "another task"]],
  );
});

describe("A2A 0.3", () => {
  const legacy = (state) => result({ kind: "task", id: "t", contextId: "c", status: { state } });
  table(
    (peer) => sendMessage({ ...peer, version: "0.3" }, HELLO),
    [
      ["takes a task", legacy("completed"), 1],
      ["refuses an unknown state", legacy("napping"), "protocol", "status.state"],
      ["refuses a reply in 1.0", json(done), "protocol", "kind"],
    ],
  );
});

describe("a card", () => {
  const card = (fields) =>
    json(() => JSON.stringify({ name: "A", supportedInterfaces: [], ...fields }));
  const legacy = {
    supportedInterfaces: undefined,
    url: "u",
    capabilities: {},
    defaultInputModes: [],
    defaultOutputModes: [],
    skills: [],
  };
  table(
    (peer) => fetchAgentCard({ ...peer, url: peer.endpoint }),
    [
      ["is taken in 1.0", card({}), 1],
      ["is taken in 0.3", card(legacy), 1],
      ["is bounded", card({ description: "x".repeat(2000) }), "response_too_large"],
      ["is checked", card({ skills: [{ id: 1 }] }), "protocol", "card.skills[0].id"],
      [
        "is not fetched through a redirect",
        () => [301, { location: "/other" }, ""],
        "protocol",
        "redirect",
      ],
      ["may be missing", () => [404, {}, ""], "protocol", "404"],
    ],
  );
});
