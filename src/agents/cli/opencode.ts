// The adapter for OpenCode.
import path from "node:path";
import * as z from "zod";
import type { Adapter } from "./adapter.ts";
import type { ApiError } from "./api-error.ts";
import { amount, maybe, text, toolInput } from "./fields.ts";
import { EXIT_GRACE_MS, type Session } from "./session.ts";

/**
 * How long to let OpenCode wait for a retry. It sleeps for as long as the provider asks, even
 * hours, and does not say how long that is.
 */
const MAX_RETRY_WAIT_MS = 2 * 60_000;
const STREAM_ERROR =
  /^timestamp=\S+ level=ERROR \S+ message="stream error" .*? small=false .*?mode=(\w+) error\S*?="?(.*?)"?$/;

const Tokens = z.object({
  input: amount,
  output: amount,
  reasoning: amount,
  cache: z.object({ read: amount, write: amount }).catch({ read: 0, write: 0 }),
});
const Failure = z.object({
  name: text,
  data: maybe(
    z.object({
      message: text,
      statusCode: maybe(z.number()),
      responseHeaders: maybe(z.object({ "retry-after": text })),
    }),
  ),
});
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step_start") }),
  z.object({ type: z.literal("text"), part: z.object({ text }) }),
  z.object({
    type: z.literal("tool_use"),
    part: z.object({
      tool: text,
      state: z.object({ input: toolInput, output: text, error: text }),
    }),
  }),
  z.object({
    type: z.literal("step_finish"),
    part: z.object({ reason: text, cost: amount, tokens: maybe(Tokens) }),
  }),
  z.object({ type: z.literal("error"), error: Failure }),
]);

export const opencode: Adapter = {
  // OpenCode reports a tool call, or a subagent's whole task, only when it has ended.
  capabilities: {
    reportsCost: true,
    reportsTokens: true,
    subagents: "silent",
    omitsSubagentSpend: true,
    stallMs: 20 * 60_000,
  },
  // Retries show only in OpenCode's log. Giving a title saves the model request that would make
  // one.
  args: () => [
    "run",
    "--format",
    "json",
    "--print-logs",
    "--log-level",
    "ERROR",
    "--title",
    "proctor",
  ],
  // Without `--auto`, OpenCode stops at the first command that names a path outside the worktree.
  permissions: { args: ["--auto"], replacedBy: ["--auto", "--no-auto"] },
  // After an install or upgrade OpenCode sets up its database, and two copies doing that crash.
  headStartMs: 20_000,
  state: (home, env) => [
    {
      path: path.join(env.XDG_DATA_HOME || path.join(home, ".local/share"), "opencode"),
      scratch: ["*.db*", "log", "storage", "snapshot", "tool-output", "repos"],
      login: ["auth.json"],
    },
    {
      path: path.join(env.XDG_STATE_HOME || path.join(home, ".local/state"), "opencode"),
      scratch: ["locks"],
    },
    {
      path: path.join(env.XDG_CONFIG_HOME || path.join(home, ".config"), "opencode"),
      scratch: [".gitignore"],
    },
  ],

  interpret(session) {
    let tokens = 0;
    let costUsd = 0;
    return {
      event(json) {
        const event = Event.safeParse(json).data;
        if (event?.type === "step_start") session.thinking();
        else if (event?.type === "text") session.said(event.part.text);
        else if (event?.type === "tool_use") {
          const { tool, state } = event.part;
          session.calledTool(tool, state.input);
          session.transcript.toolOutput(state.output || state.error);
        } else if (event?.type === "step_finish") {
          tokens += event.part.tokens ? total(event.part.tokens) : 0;
          costUsd += event.part.cost;
          session.spent(tokens, costUsd);
          if (event.part.reason === "stop") session.finished(null, EXIT_GRACE_MS);
        } else if (event?.type === "error") {
          const error = apiError(event.error);
          session.transcript.line(error.text);
          session.finished(error, EXIT_GRACE_MS);
        }
      },
      stderr: (line) => handleLogLine(session, line),
    };
  },
};

function handleLogLine(session: Session, line: string): void {
  const [, mode, text] = STREAM_ERROR.exec(line.slice(0, 2000)) ?? [];
  if (text === undefined) return;
  // OpenCode does not show when a subagent recovers from an error, so only the stall limit may end
  // that wait.
  if (mode === "subagent") session.retrying({ text });
  else session.retrying({ text }, /usage limit/i.test(text) ? EXIT_GRACE_MS : MAX_RETRY_WAIT_MS);
}

function total({ input, output, reasoning, cache }: z.infer<typeof Tokens>): number {
  return input + output + reasoning + cache.read + cache.write;
}

function apiError({ name, data }: z.infer<typeof Failure>): ApiError {
  const waitMs = 1000 * Number(data?.responseHeaders?.["retry-after"]);
  return {
    text: data?.message || name,
    status: name === "ProviderAuthError" ? 401 : data?.statusCode,
    resetsAt: waitMs > 0 ? Date.now() + waitMs : undefined,
  };
}
