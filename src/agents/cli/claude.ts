// The adapter for Claude Code.
import path from "node:path";
import * as z from "zod";
import type { Adapter, Interpreter } from "./adapter.ts";
import type { ApiError } from "./api-error.ts";
import { watchDenials } from "./claude-denials.ts";
import { amount, flag, maybe, text, toolInput } from "./fields.ts";
import { claudeSetup } from "./owner/claude.ts";
import { EXIT_GRACE_MS, type Session } from "./session.ts";

/**
 * How long to wait after a result while a background command is running. Claude Code resumes when
 * the command ends, which a test run does and a forgotten server never will.
 */
const BACKGROUND_COMMAND_GRACE_MS = 2 * 60_000;
/** If Claude Code would wait longer than this to retry, proctor ends it and frees the job slot. */
const LONGEST_RETRY_MS = 2 * 60_000;
/** The `model` of a message that Claude Code wrote itself. */
const NO_MODEL = "<synthetic>";

/**
 * HTTP statuses for Claude Code's error names. It gives a name even when it made no request, as
 * when nobody is logged in.
 */
const STATUS_OF: Record<string, number> = {
  authentication_failed: 401,
  billing_error: 402,
  rate_limit: 429,
  server_error: 500,
};

const status = maybe(z.number());
const parts = z
  .array(z.object({ text }))
  .transform((list) => list.map((part) => part.text).join("\n"));
const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text }),
  z.object({ type: z.literal("thinking") }),
  z.object({ type: z.literal("tool_use"), name: text, input: toolInput }),
  z.object({ type: z.literal("tool_result"), content: parts.or(text) }),
]);
const Message = z.object({
  id: text,
  model: text,
  content: z.array(maybe(Block)),
  usage: maybe(
    z.object({
      input_tokens: amount,
      output_tokens: amount,
      cache_creation_input_tokens: amount,
      cache_read_input_tokens: amount,
    }),
  ),
});
const ModelUsage = z.object({
  inputTokens: amount,
  outputTokens: amount,
  cacheCreationInputTokens: amount,
  cacheReadInputTokens: amount,
});
const Event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("assistant"),
    message: Message,
    parent_tool_use_id: text,
    error: text,
  }),
  z.object({ type: z.literal("user"), message: Message }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: text, overageStatus: text, resetsAt: amount }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: text,
    is_error: flag,
    api_error_status: status,
    result: text,
    errors: z.array(text).catch([]),
    total_cost_usd: amount,
    modelUsage: z.record(z.string(), ModelUsage).catch({}),
  }),
  z.discriminatedUnion("subtype", [
    z.object({ type: z.literal("system"), subtype: z.literal("init"), model: text }),
    z.object({ type: z.literal("system"), subtype: z.literal("model_fallback"), content: text }),
    z.object({
      type: z.literal("system"),
      subtype: z.literal("api_retry"),
      error: text,
      error_status: status,
      retry_delay_ms: amount,
    }),
    z.object({
      type: z.literal("system"),
      subtype: z.literal("background_tasks_changed"),
      tasks: z.array(z.object({ task_type: text })),
    }),
  ]),
]);
type EventOf<Type> = Extract<z.infer<typeof Event>, { type: Type }>;

export const claude: Adapter = {
  // Claude Code sends heartbeats during a tool call, but nothing while the model writes a long
  // block.
  capabilities: {
    reportsCost: true,
    reportsTokens: true,
    subagents: "streamed",
    stallMs: 10 * 60_000,
  },
  args: () => ["--print", "--output-format", "stream-json", "--verbose"],
  permissions: {
    args: ["--allowedTools", "Bash", "--permission-mode", "acceptEdits"],
    replacedBy: ["--permission-mode", "--dangerously-skip-permissions"],
  },
  ownerSetup: claudeSetup,
  watchDenials,
  state: (home, env) => [
    {
      path: env.CLAUDE_CONFIG_DIR || path.join(home, ".claude"),
      scratch: [
        ...[
          "projects",
          "session*",
          "shell-snapshots",
          "file-history",
          "history.jsonl",
          "todos",
          "tasks",
          "plans",
        ],
        ...["backups", "cache", "debug", "rm-guard", "statsig", "telemetry", "*.lock"],
      ],
      login: [".credentials.json"],
    },
  ],
  interpret: (session) => new ClaudeInterpreter(session),
};

class ClaudeInterpreter implements Interpreter {
  readonly #session: Session;
  #backgroundTasks: string[] = [];
  #apiError = "";
  #resetsAt: number | undefined;
  #tokens = 0;
  /** The id of the last message whose tokens were counted, for the agent and for each subagent. */
  readonly #counted = new Map<string, string>();

  constructor(session: Session) {
    this.#session = session;
  }

  event(json: unknown): void {
    const event = Event.safeParse(json).data;
    if (event?.type === "system") this.#system(event);
    else if (event?.type === "assistant") this.#assistant(event);
    else if (event?.type === "result") this.#result(event);
    else if (event?.type === "rate_limit_event") {
      const { status, overageStatus, resetsAt } = event.rate_limit_info;
      // On extra usage the plan's limit is reached, and requests are served all the same.
      const isLimited = status === "rejected" && !overageStatus.startsWith("allowed");
      this.#resetsAt = isLimited && resetsAt > 0 ? resetsAt * 1000 : undefined;
    } else if (event?.type === "user") {
      for (const block of event.message.content) {
        if (block?.type === "tool_result") this.#session.transcript.toolOutput(block.content);
      }
    }
  }

  #system(event: EventOf<"system">): void {
    if (event.subtype === "init") {
      this.#session.models.selected(event.model);
      this.#session.thinking();
    } else if (event.subtype === "model_fallback") this.#session.transcript.line(event.content);
    else if (event.subtype === "api_retry") {
      const text = `API error ${event.error_status ?? "with no response"} (${event.error})`;
      const status = event.error_status ?? STATUS_OF[event.error];
      this.#session.transcript.line(`${text}; retrying`);
      if (event.retry_delay_ms <= LONGEST_RETRY_MS)
        this.#session.retrying({ text, status, limitResetsAt: this.#resetsAt });
      else this.#session.retrying({ text, status, resetsAt: Date.now() + event.retry_delay_ms }, 0);
    } else this.#backgroundTasks = event.tasks.map((task) => task.task_type);
  }

  #assistant({ message, parent_tool_use_id: parent, error }: EventOf<"assistant">): void {
    const session = this.#session;
    if (!parent) this.#apiError = error;
    if (!parent && !error && message.model !== NO_MODEL) session.models.answeredBy(message.model);
    for (const block of message.content) {
      // API errors arrive as if they were the model's text. They and a subagent's output are only
      // logged, and never searched for a report.
      if (block?.type === "text" && (parent || error)) session.transcript.line(block.text);
      else if (block?.type === "text") session.said(block.text);
      else if (block?.type === "tool_use" && parent)
        session.transcript.toolCall(block.name, block.input);
      else if (block?.type === "tool_use") session.calledTool(block.name, block.input);
    }
    if (!error && (parent || message.content[0]?.type === "thinking")) session.progressed();
    // Each block of a message repeats its usage. The sum stands in until the result gives the true
    // total.
    if (message.usage && message.id !== this.#counted.get(parent)) {
      this.#counted.set(parent, message.id);
      this.#tokens += sum(Object.values(message.usage));
      session.spent(this.#tokens);
    }
  }

  #result(event: EventOf<"result">): void {
    this.#tokens = sum(Object.values(event.modelUsage).flatMap((usage) => Object.values(usage)));
    this.#session.spent(this.#tokens, event.total_cost_usd);
    this.#session.models.totals(
      Object.entries(event.modelUsage).map(([model, usage]) => [model, usage.outputTokens]),
    );
    this.#session.finished(event.is_error ? this.#errorIn(event) : null, this.#graceMs());
  }

  #errorIn(event: EventOf<"result">): ApiError {
    const status = event.api_error_status ?? STATUS_OF[this.#apiError];
    return {
      text: event.result || event.errors.join(" ") || event.subtype,
      status,
      limitResetsAt: this.#resetsAt,
    };
  }

  /**
   * How long to wait for an exit after a result. No limit while a background subagent runs, since
   * another result will follow.
   */
  #graceMs(): number | undefined {
    if (this.#backgroundTasks.some((type) => type !== "local_bash")) return undefined;
    return this.#backgroundTasks.length > 0 ? BACKGROUND_COMMAND_GRACE_MS : EXIT_GRACE_MS;
  }
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}
