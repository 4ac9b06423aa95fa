// `proctor serve` on a scratch project, with the official SDK's client on the other side.
import { randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { until } from "../support/project.ts";

export const withRepo = (project) => ["--repo", project.repo, "--agent-cmd", project.agentCommand];

export const message = (words, more = {}) => ({
  messageId: randomUUID(),
  role: "ROLE_USER",
  parts: [{ text: words }],
  ...more,
});

export const said = (task) => task.status.message.parts[0].text;

export async function serve(project, flags = [], env = {}) {
  const running = project.start(["serve", "--port", "0", "--json", ...flags], { env });
  await until(() => running.output.stdout.includes("\n") || running.child.exitCode !== null);
  if (running.child.exitCode !== null) throw new Error((await running).all);
  const { url, token } = JSON.parse(running.output.stdout);
  const headers = {
    authorization: `Bearer ${token}`,
    "a2a-version": "1.0",
    "content-type": "application/json",
  };
  const fetchImpl = (to, init) => {
    const all = new Headers(init.headers);
    all.set("authorization", headers.authorization);
    return fetch(to, { ...init, headers: all });
  };
  let connected;
  const client = () => {
    connected ??= new ClientFactory({
      transports: [new JsonRpcTransportFactory({ fetchImpl })],
    }).createFromUrl(url);
    return connected;
  };
  const post = (method, params, init = {}) =>
    fetch(`${url}/a2a`, {
      method: "POST",
      headers,
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      ...init,
    });

  return {
    url,
    token,
    headers,
    post,
    output: running.output,
    rpc: async (...args) => (await post(...args)).json(),
    send: async (message, configuration) =>
      Task.toJSON(
        await (await client()).sendMessage(SendMessageRequest.fromJSON({ message, configuration })),
      ),
    get: async (id, historyLength) =>
      Task.toJSON(await (await client()).getTask({ id, historyLength })),
    cancel: async (id) => Task.toJSON(await (await client()).cancelTask({ id })),
    async *stream(message) {
      const events = (await client()).sendMessageStream(SendMessageRequest.fromJSON({ message }));
      for await (const event of events) yield StreamResponse.toJSON(event);
    },
    async *subscribe(id) {
      for await (const event of (await client()).resubscribeTask({ id }))
        yield StreamResponse.toJSON(event);
    },
    signal: (name) => running.child.kill(name),
    stop() {
      running.child.kill("SIGINT");
      return running;
    },
  };
}

/** Unlike `fetch`, this can set the Host. */
export const request = (url, headers = {}, method = "GET") =>
  new Promise((resolve, reject) => {
    const onResponse = async (reply) =>
      resolve({ status: reply.statusCode, headers: reply.headers, body: await text(reply) });
    http.request(url, { method, headers, agent: false }, onResponse).on("error", reject).end();
  });
