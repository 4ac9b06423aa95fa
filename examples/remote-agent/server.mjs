// The A2A side: a card, a token, and the SDK's JSON-RPC handler on node:http.
import { createHash, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { AgentCard } from "@a2a-js/sdk";
import {
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";

const MAX_REQUEST_BYTES = 96 * 2 ** 20;

const cardAt = (url) => ({
  name: "Example remote agent",
  description: "Runs a command on the files that it is sent, and answers with a patch.",
  version: "1.0.0",
  supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: { streaming: true },
  securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
  securityRequirements: [{ schemes: { token: { list: [] } } }],
  defaultInputModes: ["text/plain", "application/json", "application/x-git-bundle"],
  defaultOutputModes: ["text/plain", "application/json", "text/x-diff"],
  skills: [
    { id: "step", name: "Work on a step", description: "Does one step of a plan.", tags: ["code"] },
  ],
});

/** The SDK copies a task at every event, and its history would hold the whole bundle. */
class StoreWithoutHistory extends InMemoryTaskStore {
  save(task, context) {
    return super.save({ ...task, history: [] }, context);
  }
}

export function agentServer(executor, token) {
  const handler = new DefaultRequestHandler(
    AgentCard.fromJSON(cardAt("/a2a")),
    new StoreWithoutHistory(),
    executor,
  );
  const rpc = new JsonRpcTransportHandler(handler);
  const digest = (value) => createHash("sha256").update(value).digest();

  async function serve(request, response) {
    const { method, url, headers } = request;
    if (method === "GET" && url === "/.well-known/agent-card.json")
      return sendJson(
        response,
        cardAt(`${headers["x-forwarded-proto"] ?? "http"}://${headers.host}/a2a`),
      );
    if (method !== "POST" || url !== "/a2a") return response.writeHead(404).end();
    if (!timingSafeEqual(digest(headers.authorization ?? ""), digest(`Bearer ${token}`)))
      return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    if (!headers["content-length"]) return response.writeHead(411).end();
    if (Number(headers["content-length"]) > MAX_REQUEST_BYTES) return response.writeHead(413).end();

    const reply = await rpc.handle(await text(request), new ServerCallContext());
    return Symbol.asyncIterator in reply ? sendEvents(response, reply) : sendJson(response, reply);
  }
  return createServer((request, response) =>
    serve(request, response).catch(() => response.destroy()),
  );
}

function sendJson(response, value) {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/** Reads to the end even if the client has gone: the SDK stores an event only when it is read. */
async function sendEvents(response, events) {
  const send = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  try {
    for await (const event of events) send(event);
  } catch (error) {
    send({ jsonrpc: "2.0", id: null, error: JsonRpcTransportHandler.mapToJSONRPCError(error) });
  }
  response.end();
}
