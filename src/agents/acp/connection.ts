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
import { Breach } from "./failures.ts";
import { type Listener, Wire } from "./wire.ts";

/** Enough for a launcher that first downloads the agent. A program that is not in ACP mode may wait for ever. */
const GREETING_MS = 2 * 60_000;
/** How long an agent may take to exit once its input is closed. */
const EXIT_GRACE_MS = 1000;

const Greeting = z.object({
  protocolVersion: z.number(),
  agentInfo: maybe(z.object({ name: text, version: text })),
});

interface Script<T> extends Listener {
  permit(request: RequestPermissionRequest): RequestPermissionOutcome;
  /** Runs once the agent has agreed on the protocol. */
  talk(agent: ClientContext, greeting: z.infer<typeof Greeting>): Promise<T>;
}

/** With neither `value` nor `error`, the agent went away before the talk was over. */
interface Conversation<T> {
  ending: ProcessResult;
  value?: T;
  error?: unknown;
}

/** Starts an agent, talks to it, and ends it. The SDK refuses every request but one for permission. */
export async function converse<T>(
  launch: Job["launch"],
  spec: Launch,
  script: Script<T>,
): Promise<Conversation<T>> {
  const wire = new Wire(script);
  const connection = client({ name: "proctor" })
    .onRequest("session/request_permission", ({ params }) => ({ outcome: script.permit(params) }))
    .connect(wire.stream);
  const stop = new AbortController();
  let grace: NodeJS.Timeout | undefined;

  const talking = greet(connection.agent)
    .then((greeting) => script.talk(connection.agent, greeting))
    .then(
      (value) => ({ value }),
      (error) => (error === connection.signal.reason ? {} : { error }),
    )
    .finally(() => {
      wire.toAgent.end();
      grace = setTimeout(() => stop.abort(), EXIT_GRACE_MS);
    });
  const listening = wire.listen();
  listening.catch(() => stop.abort()); // A full disk, say. It is thrown once the agent has ended.

  try {
    const pipes = { input: wire.toAgent, output: wire.fromAgent };
    const ending = await launch({ ...spec, ...pipes, signal: stop.signal }).finally(() =>
      wire.close(),
    );
    await listening;
    return { ending, ...(await talking) };
  } finally {
    await talking;
    clearTimeout(grace);
  }
}

async function greet(agent: ClientContext): Promise<z.infer<typeof Greeting>> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    const advice = "check that its arguments put it in ACP mode";
    const breach = new Breach(
      `The agent did not answer \`initialize\` in ${formatDuration(GREETING_MS)}; ${advice}.`,
    );
    timer = setTimeout(reject, GREETING_MS, breach);
  });
  // With no capabilities on offer, it works with tools of its own, inside its sandbox.
  const asking = agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const greeting = Greeting.safeParse(
    await Promise.race([asking, silence]).finally(() => clearTimeout(timer)),
  ).data;
  if (greeting?.protocolVersion === PROTOCOL_VERSION) return greeting;
  const spoken = greeting ? `version ${greeting.protocolVersion}` : "no known version";
  throw new Breach(
    `The agent speaks ${spoken} of ACP; use one that speaks version ${PROTOCOL_VERSION}.`,
  );
}
