// Sends requests to GitHub through `gh api`, which holds the person's login. It picks the token for
// each host, and drops it when a redirect leads to another.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Capture } from "../../process/capture.ts";
import { type ApiRequest, jsonOf, type Reply, type Transport } from "../api.ts";
import { LOG_END_BYTES } from "../forge.ts";
import { type CommandPlace, runCommand } from "../run-command.ts";

/** The exit code of `gh` when it has no login. */
export const GH_NO_LOGIN = 4;
export const LOGIN_ADVICE = "Run `gh auth login`, or put a new token in GH_TOKEN.";

const MAX_HEADER_BYTES = 16 * 1024;
/** GitHub asks for this pause between writes, to stay under its secondary rate limits. */
const WRITE_PAUSE_MS = 1000;
const ESCAPES_FLAG = "--allow-escape-sequences";
const GRAPHQL_STATUSES: Record<string, number> = {
  RATE_LIMIT: 429,
  RATE_LIMITED: 429,
  NOT_FOUND: 404,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  UNPROCESSABLE: 422,
};

export function githubTransport(host: string, place: CommandPlace): Transport {
  let nextWriteAt = 0;

  function waitToWrite(): Promise<void> {
    const waitMs = Math.max(nextWriteAt - performance.now(), 0);
    nextWriteAt = performance.now() + waitMs + WRITE_PAUSE_MS;
    return sleep(waitMs);
  }

  /** CI logs hold colours, which a recent `gh` prints only with a flag that an old one rejects. */
  async function logFlags(): Promise<string[]> {
    const { output } = await runCommand(place, "gh", ["api", "--help"]);
    return output.includes(ESCAPES_FLAG) ? [ESCAPES_FLAG] : [];
  }

  async function send({ method, path, body, isWrite, isLog }: ApiRequest): Promise<Reply> {
    if (isWrite) await waitToWrite();
    const flags = [
      `--hostname=${host}`,
      `--method=${method}`,
      "--include",
      ...(body ? ["--input=-", "--header=Content-Type: application/json"] : []),
      ...(isLog ? await logFlags() : []),
    ];
    const { output, exitCode, failure } = await runCommand(place, "gh", ["api", path, ...flags], {
      input: body && JSON.stringify(body),
      stdout: isLog ? new Capture(MAX_HEADER_BYTES, LOG_END_BYTES) : undefined,
    });
    const printed = parseReply(output);
    const reply = printed && path === "graphql" ? withGraphqlStatus(printed) : printed;
    // If gh fails after it has printed a good status, the body was cut short.
    if (!reply || (failure !== null && reply.status < 300))
      return {
        status: exitCode === GH_NO_LOGIN ? 401 : 0,
        headers: new Headers(),
        text: failure ?? "gh printed no answer",
      };
    if (!isLog) return reply;
    const log = new Capture(0, LOG_END_BYTES);
    log.write(Buffer.from(reply.text));
    return { ...reply, text: log.text() };
  }

  return { host, loginAdvice: LOGIN_ADVICE, send };
}

/** Reads what `gh api --include` prints: a status line, headers, an empty line and the body. */
function parseReply(output: string): Reply | null {
  const [head, status] = output.match(/^HTTP\/\S+ (\d{3}).*?\r?\n\r?\n/s) ?? [];
  if (!head) return null;
  const headers = new Headers();
  for (const [, name = "", value = ""] of head.matchAll(/^([\w-]+): ([ -~]*)/gm))
    headers.append(name, value);
  return { status: Number(status), headers, text: output.slice(head.length) };
}

const graphqlFailure = z.object({
  errors: z.array(z.object({ type: z.string().optional() })).min(1),
});

/** GraphQL reports a failure with status 200. This gives it the status that REST would. */
function withGraphqlStatus(reply: Reply): Reply {
  const errors = graphqlFailure.safeParse(jsonOf(reply.text)).data?.errors;
  if (!errors || reply.status !== 200) return reply;
  return { ...reply, status: GRAPHQL_STATUSES[errors[0]?.type ?? ""] ?? 500 };
}
