import { getEventListeners, once } from "node:events";
import { describe, expect, test, vi } from "vitest";
import { getTask, sendMessage, streamMessage } from "../src/index.ts";
import {
  chunk,
  events,
  HELLO,
  JSON_TYPE,
  outcome,
  rpcError,
  SSE_TYPE,
  serve,
  task,
  update,
} from "./peer.ts";

const holdsOpen = (id, response) =>
  response.writeHead(200, SSE_TYPE).write(events(id, task("WORKING"), chunk("a")));

test.each([
  ["an endpoint that is no URL", { endpoint: "nowhere" }],
  ["another scheme", { endpoint: "file:///tmp/x" }],
  ["credentials in the URL", { endpoint: "http://ada:s3cret@127.0.0.1:0/" }],
  ["a missing bound", { maxResponseBytes: undefined }],
  ["an endless bound", { maxResponseBytes: Infinity }],
  ["a request over its bound", { maxRequestBytes: 10 }],
  ["an unknown version", { version: "2" }],
  [
    "an interceptor that throws",
    { interceptors: [({ headers }) => headers.set("x", "s3cret\nb")] },
  ],
  [
    "a header that HTTP cannot carry",
    { interceptors: [({ headers }) => headers.set("x", "s3cret\x01b")] },
  ],
  ["a timeout of zero", {}, HELLO, { timeoutMs: 0 }],
  ["a request with no message", {}, {}],
  ["a part in its JSON form", {}, { message: { ...HELLO.message, parts: [{ text: "hi" }] } }],
])("sends nothing for %s", async (...[, change, request = HELLO, options]) => {
  const peer = await serve(holdsOpen);
  for (const call of [sendMessage, streamMessage]) {
    const { error } = await outcome(call({ ...peer, ...change }, request, options));
    expect(error.kind).toBe("invalid_argument");
    expect(error.message).not.toContain("s3cret");
  }
  expect(peer.requests).toEqual([]);
});

test("keeps credentials and control characters out of a message, even when the peer echoes them", async () => {
  const peer = await serve((id) => [
    403,
    JSON_TYPE,
    rpcError(id, `bad t0ken,\x1b\n\u202ek/y=s ${"x".repeat(1500)}`),
  ]);
  const interceptors = [async ({ headers }) => headers.set("authorization", "Bearer t0ken")];
  const endpoint = `${peer.endpoint}?key=k%2Fy%3Ds`;
  const { error } = await outcome(
    getTask({ ...peer, endpoint, interceptors }, { tenant: "", id: "t1" }),
  );
  expect(peer.requests[0].headers.authorization).toBe("Bearer t0ken");
  expect(error).toMatchObject({ kind: "remote_agent", status: 403, code: -32603, taskId: "t1" });
  expect(error.message).toMatch(/: bad \*\*\*, \*\*\* x+…$/);
});

test("names only the origin of a peer that cannot be reached", async () => {
  const peer = await serve(holdsOpen);
  const endpoint = `${peer.endpoint.replace("http", "https")}/s3cret?key=s3cret`;
  const { error } = await outcome(sendMessage({ ...peer, endpoint }, HELLO));
  expect(error.kind).toBe("unavailable");
  expect(error.message).toContain(new URL(endpoint).origin);
  expect(error.message).not.toContain("s3cret");
});

describe("leaves no socket open", () => {
  test("after a break, and no listener on the signal", async () => {
    const peer = await serve(holdsOpen);
    const { signal } = new AbortController();
    for await (const _ of streamMessage(peer, HELLO, { signal })) break;
    expect(getEventListeners(signal, "abort")).toEqual([]);
    await peer.closed();
  });

  test("after a return while the peer is silent", async () => {
    const peer = await serve(holdsOpen);
    const iterator = streamMessage(peer, HELLO)[Symbol.asyncIterator]();
    await iterator.next();
    await iterator.next();
    const pending = expect(iterator.next()).rejects.toMatchObject({ kind: "canceled" });
    await Promise.all([iterator.return(), pending]);
  });

  test("after an abort while nobody reads, and yields no more", async () => {
    const peer = await serve(holdsOpen);
    const controller = new AbortController();
    const iterator = streamMessage(peer, HELLO, { signal: controller.signal })[
      Symbol.asyncIterator
    ]();
    await iterator.next();
    controller.abort();
    await peer.closed();
    await expect(iterator.next()).rejects.toMatchObject({ kind: "canceled", taskId: "t1" });
  });

  test.each([
    ["headers", () => {}, []],
    ["a body", (_, response) => response.writeHead(200, JSON_TYPE).write("{"), []],
    ["an event", holdsOpen, []],
    ["an interceptor", holdsOpen, [() => new Promise(() => {})]],
  ])("at the deadline, when waiting for %s", async (_, answer, interceptors) => {
    const peer = { ...(await serve(answer)), interceptors };
    expect((await outcome(streamMessage(peer, HELLO, { timeoutMs: 100 }))).error.kind).toBe(
      "deadline_exceeded",
    );
  });

  test("for a stream that is never read, or a signal that was already aborted", async () => {
    const peer = await serve(holdsOpen);
    streamMessage(peer, HELLO)[Symbol.asyncIterator]();
    expect(
      (await outcome(sendMessage(peer, HELLO, { signal: AbortSignal.abort() }))).error.kind,
    ).toBe("canceled");
    for await (const _ of streamMessage(peer, HELLO)) break;
    expect(peer.requests).toHaveLength(1);
  });
});

test("holds the peer back while events are not taken", async () => {
  const total = 400;
  let written = 0;
  const peer = await serve(async (id, response) => {
    const event = events(id, chunk("x".repeat(100_000)));
    response.writeHead(200, SSE_TYPE);
    for (; written < total; written++) if (!response.write(event)) await once(response, "drain");
    response.end(events(id, update("COMPLETED")));
  });
  const stream = streamMessage({ ...peer, maxResponseBytes: 200_000 }, HELLO);
  await stream[Symbol.asyncIterator]().next();
  const counts = [];
  await vi.waitUntil(() => counts.unshift(written) > 5 && counts[5] === written, {
    interval: 20,
    timeout: 20_000,
  });
  expect(written).toBeLessThan(total);
  let taken = 0;
  for await (const _ of stream) taken++;
  expect(taken).toBe(total);
});
