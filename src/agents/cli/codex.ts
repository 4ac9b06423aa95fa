// The adapter for Codex CLI.
import path from "node:path";
import * as z from "zod";
import type { Adapter } from "./adapter.ts";
import type { ApiError } from "./api-error.ts";
import { amount, maybe, text, toolInput } from "./fields.ts";
import { codexSetup } from "./owner/codex.ts";
import { EXIT_GRACE_MS, type Session } from "./session.ts";

const Item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text }),
  z.object({ type: z.literal("reasoning") }),
  z.object({ type: z.literal("command_execution"), command: text, aggregated_output: text }),
  z.object({ type: z.literal("file_change"), changes: z.array(z.object({ path: text })) }),
  z.object({ type: z.literal("mcp_tool_call"), tool: text, arguments: toolInput }),
  z.object({ type: z.literal("web_search"), query: text }),
  z.object({ type: z.literal("error"), message: text }),
]);
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("turn.started") }),
  z.object({ type: z.literal("item.started"), item: Item }),
  z.object({ type: z.literal("item.completed"), item: Item }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: text }) }),
  z.object({
    type: z.literal("turn.completed"),
    usage: maybe(z.object({ input_tokens: amount, output_tokens: amount })),
  }),
]);

export const codex: Adapter = {
  // Codex is silent while the model reasons, and while it polls a long command.
  capabilities: {
    reportsCost: false,
    reportsTokens: true,
    subagents: "silent",
    omitsSubagentSpend: true,
    stallMs: 15 * 60_000,
  },
  args: (job) => ["exec", "--json", "--add-dir", path.dirname(job.reportFile)],
  permissions: {
    args: ["--sandbox", "workspace-write", "--config", "approval_policy=never"],
    // Codex's own sandbox cannot start inside another on macOS, nor on Linux as root.
    confined: ["--sandbox", "danger-full-access", "--config", "approval_policy=never"],
    replacedBy: [
      "--sandbox",
      "-s",
      "--approve-for-me",
      "--dangerously-bypass-approvals-and-sandbox",
      "--yolo",
    ],
  },
  ownerSetup: codexSetup,
  state: (home, env) => [
    {
      path: env.CODEX_HOME || path.join(home, ".codex"),
      scratch: [
        ...["*.sqlite*", "*.jsonl", "*locks", "sessions", "shell_snapshots"],
        ...["installation_id", "models_cache.json", "cache", "log", "tmp", ".tmp"],
      ],
      login: ["auth.json"],
    },
  ],
  interpret: (session) => ({
    event(json) {
      const event = Event.safeParse(json).data;
      if (event?.type === "turn.started") session.thinking();
      else if (event?.type === "item.started") started(session, event.item);
      else if (event?.type === "item.completed") completed(session, event.item);
      else if (event?.type === "turn.failed")
        session.finished(apiError(event.error.message), EXIT_GRACE_MS);
      else if (event?.type === "error") {
        session.transcript.line(event.message);
        if (event.message.startsWith("Reconnecting")) session.retrying(apiError(event.message));
      } else if (event?.type === "turn.completed") {
        if (event.usage) session.spent(event.usage.input_tokens + event.usage.output_tokens);
        session.finished(null, EXIT_GRACE_MS);
      }
    },
  }),
};

function started(session: Session, item: z.infer<typeof Item>): void {
  if (item.type === "command_execution") session.calledTool("shell", item);
  else if (item.type === "mcp_tool_call") session.calledTool(item.tool, item.arguments);
}

function completed(session: Session, item: z.infer<typeof Item>): void {
  if (item.type === "agent_message") session.said(item.text);
  else if (item.type === "reasoning") session.thinking();
  else if (item.type === "command_execution") session.transcript.toolOutput(item.aggregated_output);
  else if (item.type === "web_search") session.calledTool("search", item);
  else if (item.type === "error") {
    session.transcript.line(item.message);
    // Codex names the model that answers only when its server has chosen another.
    const [, from = "", to = ""] = /^model rerouted: (\S+) -> (\S+)/.exec(item.message) ?? [];
    session.models.selected(from);
    session.models.answeredBy(to);
  } else if (item.type === "file_change") {
    session.calledTool("edit", { path: item.changes.map((change) => change.path).join(", ") });
  }
}

/**
 * Codex gives the HTTP status only in its message: "unexpected status 401 Unauthorized", "last
 * status: 429 Too Many Requests".
 */
function apiError(message: string): ApiError {
  const [, status] = /(?:unexpected status|last status:) (\d{3})\b/.exec(message) ?? [];
  return { text: message, status: status ? Number(status) : undefined };
}
