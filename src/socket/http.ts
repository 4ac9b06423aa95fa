// Serves A2A over HTTP on a connection to a run's socket.
import http from "node:http";
import type { Socket } from "node:net";
import { answer, type Methods, type Reply, refusal } from "../a2a/json-rpc.ts";

const MAX_BODY_BYTES = 64 * 1024;

/** What the bearer of a token may do, or null if the token is not valid. */
type Authorizer = (token: string) => Methods | null;

/** Answers one JSON-RPC request on a connection that is paused, and closes it. */
export function serveHttp(connection: Socket, authorize: Authorizer): void {
  if (connection.destroyed) return;
  const server = http.createServer((request, response) => {
    respond(request, authorize).then(
      ([status, reply, headers]) => {
        response.writeHead(status, {
          "Content-Type": "application/json",
          Connection: "close",
          ...headers,
        });
        response.end(JSON.stringify(reply));
      },
      () => connection.destroy(),
    );
  });
  server.maxRequestsPerSocket = 1;
  // Close only our side. Node's client may write again after a long body, and would die of EPIPE.
  connection.destroySoon = () => void connection.end();
  server.emit("connection", connection);
  connection.resume();
}

async function respond(
  request: http.IncomingMessage,
  authorize: Authorizer,
): Promise<[status: number, reply: Reply, headers?: http.OutgoingHttpHeaders]> {
  // Read the body before refusing, or a client that is still writing would never see the reason.
  const body = await readBody(request);
  const methods = authorize(
    /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "",
  );
  if (!methods) {
    const why =
      "Send Authorization: Bearer TOKEN, with a token for this socket. An attempt's token ends with it.";
    return [401, refusal(why), { "WWW-Authenticate": "Bearer" }];
  }
  if (request.method !== "POST")
    return [405, refusal("Send A2A JSON-RPC with POST."), { Allow: "POST" }];
  if (!body) return [413, refusal(`The body is over the limit of ${MAX_BODY_BYTES} bytes.`)];
  return [200, await answer(body, request.headers["a2a-version"]?.toString(), methods)];
}

/** Reads the request's body. Returns null if it is over the limit, after discarding the rest. */
async function readBody(request: http.IncomingMessage): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return size <= MAX_BODY_BYTES ? Buffer.concat(chunks) : null;
}
