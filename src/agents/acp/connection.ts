// Starts an ACP agent's process, performs the `initialize` handshake, and shuts the process down.
import {
  type ClientContext,
  client,
  PROTOCOL_VERSION,
  type RequestPermissionOutcome,
  type RequestPermissionRequest,
} from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { ProcessResult } from "../../process/run.ts";
import { formatDuration } from "../../text/duration.ts";
import type { Job, Launch } from "../agent.ts";
import { maybe, text } from "../cli/fields.ts";
import { ProtocolViolation } from "./failures.ts";
import { PipeTransport, type TransportListener } from "./pipe-transport.ts";

/**
 * How long to wait for the reply to `initialize`. This allows for a launcher that first downloads
 * the agent. A program that is not in ACP mode would never reply.
 */
const INITIALIZE_TIMEOUT_MS = 2 * 60_000;
/** How long an agent may take to exit once its input is closed. */
const EXIT_GRACE_MS = 1000;

const InitializeReply = z.object({
  protocolVersion: z.number(),
  agentInfo: maybe(z.object({ name: text, version: text })),
});

interface ConnectionHandlers<T> extends TransportListener {
  permit(request: RequestPermissionRequest): RequestPermissionOutcome;
  /** Makes the caller's requests, once the agent has agreed on the protocol version. */
  exchange(agent: ClientContext, reply: z.infer<typeof InitializeReply>): Promise<T>;
}

/** If neither `value` nor `error` is set, the agent exited before the requests were answered. */
interface ConnectionResult<T> {
  exit: ProcessResult;
  value?: T;
  error?: unknown;
}

/**
 * Starts an agent, runs `handlers` against it, and ends it. Of the agent's own requests, only those
 * for permission are served.
 */
export async function withConnection<T>(
  launch: Job["launch"],
  spec: Launch,
  handlers: ConnectionHandlers<T>,
): Promise<ConnectionResult<T>> {
  const transport = new PipeTransport(handlers);
  const connection = client({ name: "proctor" })
    .onRequest("session/request_permission", ({ params }) => ({ outcome: handlers.permit(params) }))
    .connect(transport.stream);
  const stop = new AbortController();
  let grace: NodeJS.Timeout | undefined;

  const exchanging = initialize(connection.agent)
    .then((reply) => handlers.exchange(connection.agent, reply))
    .then(
      (value) => ({ value }),
      (error) => (error === connection.signal.reason ? {} : { error }),
    )
    .finally(() => {
      transport.toAgent.end();
      grace = setTimeout(() => stop.abort(), EXIT_GRACE_MS);
    });
  const listening = transport.listen();
  // If reading fails (a full disk, say), end the agent. The error is thrown by the `await` below.
  listening.catch(() => stop.abort());

  try {
    const pipes = { input: transport.toAgent, output: transport.fromAgent };
    const exit = await launch({ ...spec, ...pipes, signal: stop.signal }).finally(() =>
      transport.close(),
    );
    await listening;
    return { exit, ...(await exchanging) };
  } finally {
    await exchanging;
    clearTimeout(grace);
  }
}

async function initialize(agent: ClientContext): Promise<z.infer<typeof InitializeReply>> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    const advice = "check that its arguments put it in ACP mode";
    const violation = new ProtocolViolation(
      `The agent did not answer \`initialize\` in ${formatDuration(INITIALIZE_TIMEOUT_MS)}; ${advice}.`,
    );
    timer = setTimeout(reject, INITIALIZE_TIMEOUT_MS, violation);
  });
  // Offer no client capabilities, so that the agent uses its own tools, inside its sandbox.
  const request = agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const reply = InitializeReply.safeParse(
    await Promise.race([request, timeout]).finally(() => clearTimeout(timer)),
  ).data;
  if (reply?.protocolVersion === PROTOCOL_VERSION) return reply;
  const spoken = reply ? `version ${reply.protocolVersion}` : "no known version";
  throw new ProtocolViolation(
    `The agent speaks ${spoken} of ACP; use one that speaks version ${PROTOCOL_VERSION}.`,
  );
}
