// The official SDK on the other side: its server answers the transport, and its client drives the
// factory.
import {
  AgentCard,
  ListTasksRequest,
  Task,
  TaskArtifactUpdateEvent,
  TaskPushNotificationConfig,
  TaskState,
  TaskStatusUpdateEvent,
} from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryPushNotificationStore,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";
import { describe, expect, test } from "vitest";
import {
  cancelTask,
  fetchAgentCard,
  getTask,
  StrictTransportFactory,
  sendMessage,
  streamMessage,
  subscribeToTask,
} from "../src/index.ts";
import { HELLO, JSON_TYPE, outcome, SSE_TYPE, serve } from "./peer.ts";

const saying = (value) => ({
  ...HELLO,
  message: { ...HELLO.message, parts: [{ content: { $case: "text", value } }] },
});

/** Echoes its message as an artifact, or works until it is canceled if the message is "wait". */
function echoAgent() {
  let release = () => {};
  const settle = (bus, ids, state) =>
    bus.publish(
      AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state } })),
    );
  let waiting = {};
  return {
    async execute({ taskId, contextId, userMessage }, bus) {
      const text = userMessage.parts[0].content.value;
      bus.publish(
        AgentEvent.task(
          Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } }),
        ),
      );
      if (text === "wait") {
        waiting = { taskId, contextId };
        return new Promise((resolve) => {
          release = resolve;
        });
      }
      const artifact = {
        artifactId: "echo",
        parts: [{ text }, { raw: "AAEC" }, { data: { n: 1 } }],
      };
      bus.publish(
        AgentEvent.artifactUpdate(
          TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact }),
        ),
      );
      settle(bus, { taskId, contextId }, "TASK_STATE_COMPLETED");
    },
    async cancelTask(_taskId, bus) {
      settle(bus, waiting, "TASK_STATE_CANCELED");
      release();
    },
  };
}

async function sdkServer(version) {
  const peer = await serve(async (_id, response, body) => {
    if (!body.method) return [200, JSON_TYPE, JSON.stringify(AgentCard.toJSON(card))];
    const reply = await rpc.handle(body, new ServerCallContext({ requestedVersion: version }));
    if (!(Symbol.asyncIterator in reply)) return [200, JSON_TYPE, JSON.stringify(reply)];
    response.writeHead(200, SSE_TYPE);
    for await (const event of reply) response.write(`data: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  const card = AgentCard.fromJSON({
    name: "Echo",
    supportedInterfaces: [
      { url: peer.endpoint, protocolBinding: "JSONRPC", protocolVersion: version },
    ],
    capabilities: { streaming: true, pushNotifications: true },
  });
  const handler = new DefaultRequestHandler(
    card,
    new InMemoryTaskStore(),
    echoAgent(),
    undefined,
    new InMemoryPushNotificationStore(),
    { send: async () => {} },
  );
  const rpc = new (version === "1.0" ? JsonRpcTransportHandler : LegacyJsonRpcTransportHandler)(
    handler,
  );
  return { ...peer, version };
}

describe.each(["1.0", "0.3"])("in A2A %s", (version) => {
  test("sends, gets and streams", async () => {
    const peer = await sdkServer(version);
    const sent = (await sendMessage(peer, HELLO)).value.payload.value;
    expect(sent.artifacts[0].parts.map(({ content }) => content.value)).toEqual([
      "hi",
      Buffer.from([0, 1, 2]),
      { n: 1 },
    ]);
    expect((await getTask(peer, { tenant: "", id: sent.id })).value.status.state).toBe(
      TaskState.TASK_STATE_COMPLETED,
    );
    const { values, error } = await outcome(streamMessage(peer, HELLO));
    expect(error ?? values.map(({ payload }) => payload.$case)).toEqual([
      "task",
      "artifactUpdate",
      "statusUpdate",
    ]);
    await expect(getTask(peer, { tenant: "", id: "none" })).rejects.toMatchObject({
      kind: "remote_agent",
      code: -32001,
    });
    expect(peer.requests[0].headers["a2a-version"]).toBe(version);
  });

  test("resubscribes to a task, and cancels it", async () => {
    const peer = await sdkServer(version);
    const request = { tenant: "", id: "" };
    for await (const { value } of streamMessage(peer, saying("wait"))) {
      request.id = value.payload.value.id;
      break;
    }
    const states = [];
    for await (const { value } of subscribeToTask(peer, request)) {
      if (states.push(value.payload.value.status.state) === 1)
        states.push((await cancelTask(peer, request)).value.status.state);
    }
    expect(states).toEqual([
      TaskState.TASK_STATE_WORKING,
      TaskState.TASK_STATE_CANCELED,
      TaskState.TASK_STATE_CANCELED,
    ]);
  });

  test("serves the SDK's client, within its bounds", async () => {
    const peer = await sdkServer(version);
    const card = await fetchAgentCard({ url: peer.endpoint, maxResponseBytes: 2000 });
    const transports = [
      new StrictTransportFactory({ maxRequestBytes: 9000, maxResponseBytes: 2000, version }),
    ];
    const client = await new ClientFactory({ transports }).createFromAgentCard(card.value);

    const { id } = await client.sendMessage(HELLO, { serviceParameters: { "X-Trace": "7" } });
    expect(peer.requests.at(-1).headers["x-trace"]).toBe("7");
    expect((await client.getTask({ tenant: "", id })).id).toBe(id);
    const kinds = [];
    for await (const { payload } of client.sendMessageStream(HELLO)) kinds.push(payload.$case);
    expect(kinds).toEqual(["task", "artifactUpdate", "statusUpdate"]);

    const config = TaskPushNotificationConfig.fromJSON({ id: "p", taskId: id, url: peer.endpoint });
    await client.createTaskPushNotificationConfig(config);
    expect(await client.getTaskPushNotificationConfig(config)).toMatchObject({
      id: "p",
      url: peer.endpoint,
    });
    expect((await client.listTaskPushNotificationConfig({ taskId: id })).configs).toHaveLength(1);
    await client.deleteTaskPushNotificationConfig(config);
    const listed = await client.listTasks(ListTasksRequest.fromJSON({})).then(
      ({ tasks }) => tasks.length,
      ({ kind }) => kind,
    );
    expect(listed).toBe(version === "1.0" ? 2 : "invalid_argument");

    await expect(client.sendMessage(saying("x".repeat(3000)))).rejects.toMatchObject({
      kind: "response_too_large",
    });
  });
});
