// The adapter for Gemini CLI.
import path from "node:path";
import * as z from "zod";
import type { Adapter } from "./adapter.ts";
import { amount, maybe, text, toolInput } from "./fields.ts";
import { geminiSetup } from "./owner/gemini.ts";
import { EXIT_GRACE_MS } from "./session.ts";

const NO_LOGIN_EXIT = 41;
/** After an API error Gemini CLI exits with one of these HTTP statuses, modulo 256. */
const HTTP_STATUSES = [400, 401, 402, 403, 404, 429, 500, 502, 503, 504];
const RETRY = /^Attempt \d+ failed(?: with (?:status )?(\d{3}))?\b/;

const ErrorDetails = maybe(z.object({ type: text, message: text }));
const ModelStats = z.record(z.string(), z.object({ output_tokens: amount })).catch({});
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), model: text }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: text }),
  z.object({ type: z.literal("tool_use"), tool_name: text, parameters: toolInput }),
  z.object({ type: z.literal("tool_result"), output: text, error: ErrorDetails }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({
    type: z.literal("result"),
    status: text,
    error: ErrorDetails,
    stats: maybe(z.object({ total_tokens: amount, models: ModelStats })),
  }),
]);

export const gemini: Adapter = {
  // Gemini CLI is silent for the whole of a tool call, or of a subagent's task.
  capabilities: {
    reportsCost: false,
    reportsTokens: true,
    subagents: "silent",
    stallMs: 20 * 60_000,
  },
  // `--skip-trust` is needed because each worktree is a folder that Gemini CLI has not seen.
  args: () => ["--output-format", "stream-json", "--skip-trust"],
  // Every narrower mode refuses ordinary shell commands, even with the shell tool allowed.
  permissions: {
    args: ["--approval-mode", "yolo"],
    replacedBy: ["--approval-mode", "--yolo", "-y"],
  },
  ownerSetup: geminiSetup,
  state: (home, env) => [
    {
      path: path.join(env.GEMINI_CLI_HOME || home, ".gemini"),
      scratch: ["tmp", "history", "projects.json*", "state.json"],
      login: ["oauth_creds.json", "google_accounts.json"],
    },
  ],

  interpret(session) {
    let warning = "";
    let apiError = "";
    return {
      event(json) {
        const event = Event.safeParse(json).data;
        // `init` does not count as progress, because it may be read after the first retry on
        // stderr.
        if (event?.type === "init") {
          session.models.selected(event.model);
          session.transcript.activity("thinking");
        } else if (event?.type === "message") session.saidPart(event.content);
        else if (event?.type === "tool_use") session.calledTool(event.tool_name, event.parameters);
        else if (event?.type === "tool_result")
          session.transcript.toolOutput(event.error?.message || event.output);
        else if (event?.type === "error") {
          warning = event.message;
          session.transcript.line(warning);
        } else if (event?.type === "result") {
          session.spent(event.stats?.total_tokens ?? 0);
          const models = Object.entries(event.stats?.models ?? {});
          session.models.totals(models.map(([model, stats]) => [model, stats.output_tokens]));
          const { type = "", message = warning } = event.error ?? {};
          if (event.status === "success") return session.finished(null, EXIT_GRACE_MS);
          // Gemini CLI reports this error when it gets a signal, so the error is not the cause of
          // the failure.
          if (type === "FatalCancellationError") return;
          if (event.error) session.transcript.line(message);
          if (message.startsWith("[API Error")) apiError = message;
          // Only an API error's message is classified. Any other may quote a tool's output.
          const text = event.error && !apiError ? type : message;
          session.finished(
            { text, status: type.endsWith("QuotaError") ? 429 : undefined },
            EXIT_GRACE_MS,
          );
        }
      },
      stderr(line) {
        const retry = RETRY.exec(line);
        if (retry)
          session.retrying({ text: line, status: retry[1] ? Number(retry[1]) : undefined });
      },
      exit(code) {
        const status = HTTP_STATUSES.find((candidate) => candidate % 256 === code);
        if (code === NO_LOGIN_EXIT)
          session.finished({ text: session.transcript.lastOutput, status: 401 }, undefined);
        else if (apiError && status) session.finished({ text: apiError, status }, undefined);
      },
    };
  },
};
