// A scripted peer on loopback. Every test that uses one also proves that the client left no socket
// open.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { SendMessageRequest } from "@a2a-js/sdk";
import { expect, onTestFinished, vi } from "vitest";
import { TransportError } from "../src/index.ts";

export const JSON_TYPE = { "content-type": "application/json" };
export const SSE_TYPE = { "content-type": "text/event-stream" };
export const HELLO = SendMessageRequest.fromJSON({
  message: { messageId: "m", role: "ROLE_USER", parts: [{ text: "hi" }] },
});
export const MESSAGE = {
  message: { messageId: "m1", role: "ROLE_AGENT", parts: [{ text: "hello" }] },
};

export const task = (state, more = {}) => ({
  task: { id: "t1", contextId: "c1", status: { state: `TASK_STATE_${state}` }, ...more },
});
export const update = (state, taskId = "t1") => ({
  statusUpdate: { taskId, contextId: "c1", status: { state: `TASK_STATE_${state}` } },
});
export const chunk = (text) => ({
  artifactUpdate: {
    taskId: "t1",
    contextId: "c1",
    artifact: { artifactId: "a", parts: [{ text }] },
  },
});
export const envelope = (id, result) => JSON.stringify({ jsonrpc: "2.0", id, result });
export const rpcError = (id, message = "no") =>
  JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32603, message } });
export const events = (id, ...results) =>
  results.map((result) => `data: ${envelope(id, result)}\n\n`).join("");

/** `answer` writes to `response`, or returns `[status, headers, body]`. */
export async function serve(answer) {
  const requests = [];
  const sockets = new Set();
  const server = http.createServer(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : {};
    requests.push({ url: request.url, headers: request.headers, body });
    const reply = await answer(body.id, response, body);
    if (Array.isArray(reply)) response.writeHead(reply[0], reply[1]).end(reply[2]);
  });
  server.on("connection", (socket) =>
    sockets.add(socket.on("close", () => sockets.delete(socket))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const closed = () =>
    vi.waitFor(() => expect(sockets.size, "open sockets").toBe(0), {
      interval: 2,
      timeout: 20_000,
    });
  onTestFinished(() => closed().finally(() => server.close().closeAllConnections()));
  const endpoint = `http://127.0.0.1:${server.address().port}/rpc`;
  return { endpoint, maxRequestBytes: 10_000, maxResponseBytes: 2000, requests, closed };
}

/** The values and raw text of a call's results, and its failure, which must be a typed one. */
export async function outcome(call) {
  const seen = { values: [], raw: [], error: undefined };
  try {
    for await (const result of call instanceof Promise ? [await call] : call) {
      seen.values.push(result.value);
      seen.raw.push(Buffer.from(result.raw()).toString());
    }
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    expect(error.message).toMatch(/^\P{Cc}{1,400}$/u);
    seen.error = error;
  }
  return seen;
}
