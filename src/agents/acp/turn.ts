import {
  type ClientContext,
  RequestError,
  type RequestPermissionOutcome,
  type RequestPermissionRequest,
} from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { AgentFailure } from "../../rules/claims.ts";
import { count, oneLine } from "../../text/clip.ts";
import type { Job, Launch, Outcome } from "../agent.ts";
import { amount, maybe, text } from "../cli/fields.ts";
import { Lines } from "../cli/lines.ts";
import { Session } from "../cli/session.ts";
import { failureOfExit, failureToStart } from "../exit.ts";
import { readReport } from "../report.ts";
import { withConnection } from "./connection.ts";
import { failureOfError, failureOfStop, ProtocolViolation } from "./failures.ts";
import { decidePermission } from "./permissions.ts";
import { ToolCalls, ToolCallUpdate } from "./tool-calls.ts";

const ConfigOptions = z.array(z.object({ id: text, category: text, currentValue: text })).catch([]);
const ConfigReply = z.object({ configOptions: ConfigOptions });
const NewSessionReply = z.object({
  sessionId: z.string(),
  configOptions: ConfigOptions,
  /** From an earlier draft of ACP, which Gemini CLI follows. */
  models: maybe(z.object({ currentModelId: text })),
});
const ModelUsage = z.object({ model: text, token_count: z.object({ output_tokens: amount }) });
/** The reply to `session/prompt`. `usage` is only a draft in the protocol, but agents send it. */
const PromptReply = z.object({
  stopReason: text,
  usage: maybe(z.object({ totalTokens: amount })),
  /** Gemini CLI's own totals. */
  _meta: maybe(z.object({ quota: z.object({ model_usage: z.array(ModelUsage) }) })),
});
const Notification = z.object({
  sessionId: text,
  update: z.discriminatedUnion("sessionUpdate", [
    z.object({ sessionUpdate: z.literal("agent_message_chunk"), content: z.object({ text }) }),
    z.object({ sessionUpdate: z.literal("agent_thought_chunk") }),
    z.object({ sessionUpdate: z.literal("config_option_update"), configOptions: ConfigOptions }),
    ToolCallUpdate.extend({ sessionUpdate: z.literal(["tool_call", "tool_call_update"]) }),
    z.object({
      sessionUpdate: z.literal("plan"),
      entries: z.array(z.object({ content: text, status: text })),
    }),
    // Only the cost is read: `used` is how full the context is, not how many tokens were spent.
    z.object({
      sessionUpdate: z.literal("usage_update"),
      cost: z.object({ amount, currency: z.literal("USD") }),
    }),
  ]),
});

/** Runs one job on an ACP agent: a new process, a new session and a single prompt. */
export class AcpTurn {
  readonly #job: Job;
  readonly #model: string | undefined;
  readonly #session: Session;
  readonly #calls: ToolCalls;
  #prompted: { agent: ClientContext; sessionId: string; answer: Promise<unknown> } | undefined;
  #finished = false;
  /**
   * Set when proctor stops the agent mid-turn. The stop reason that the agent then gives is a
   * consequence of that, and is not reported as the cause.
   */
  #interrupted = false;
  #thinking = false;
  /** The model that the agent last said it is set to. */
  #currentModel = "";

  constructor(job: Job, model: string | undefined) {
    this.#job = job;
    this.#model = model;
    this.#session = new Session(job, model);
    this.#calls = new ToolCalls(this.#session);
  }

  async work(launch: Launch): Promise<Outcome> {
    const failure = await this.#run(launch).catch((error) => failureToStart(launch.command, error));
    return this.#session.outcome(failure, readReport(this.#job.reportFile));
  }

  async #run(launch: Launch): Promise<AgentFailure | null> {
    const { transcript } = this.#session;
    const otherOutput = (line: string) => transcript.line(line);
    const stderr = new Lines(otherOutput, (bytes) =>
      otherOutput(`[… a line of ${count(bytes, "byte")} left out …]`),
    );
    const { exit, value, error } = await withConnection(
      this.#job.launch,
      { ...launch, onStderr: stderr.write, windUp: () => this.#cancel() },
      {
        otherOutput,
        missed: () => this.#session.missedLine(),
        update: (params) => this.#update(params),
        permit: (request) => this.#permit(request),
        exchange: (agent) => this.#exchange(agent).finally(() => (this.#finished = true)),
      },
    );
    stderr.flush();
    if (value !== undefined && !this.#interrupted) return failureOfStop(value);
    // An error from before the prompt was sent cannot be due to an interruption, so report it.
    if (error !== undefined && !(this.#interrupted && this.#prompted)) {
      const failure = failureOfError(error);
      transcript.line(failure.message);
      return failure;
    }
    const { lastOutput } = transcript;
    const exitedEarly =
      "The agent exited before its turn was over; check that its arguments put it in ACP mode.";
    return (
      failureOfExit(exit, this.#job.limits, lastOutput) ?? {
        kind: "crashed",
        message: lastOutput ? `${exitedEarly} Its last output was: ${lastOutput}` : exitedEarly,
      }
    );
  }

  /** Opens a session, sends the prompt, and resolves to the turn's stop reason. */
  async #exchange(agent: ClientContext): Promise<string> {
    const { cwd, prompt } = this.#job;
    const opened = NewSessionReply.safeParse(
      await agent.request("session/new", { cwd, mcpServers: [] }),
    ).data;
    if (!opened)
      throw new ProtocolViolation("The agent's answer to `session/new` names no session.");
    this.#currentModel = this.#model
      ? await chooseModel(agent, opened, this.#model)
      : (modelOption(opened.configOptions)?.currentValue ?? opened.models?.currentModelId ?? "");
    if (!this.#model) this.#session.models.selected(this.#currentModel);
    if (this.#interrupted) return "cancelled";

    const { sessionId } = opened;
    this.#setThinking(true);
    const answer = agent.request("session/prompt", {
      sessionId,
      prompt: [{ type: "text", text: prompt }],
    });
    this.#prompted = { agent, sessionId, answer };
    const stopped = PromptReply.safeParse(await answer).data;
    this.#session.answered();
    this.#session.spent(stopped?.usage?.totalTokens ?? 0);
    const { models } = this.#session;
    const totals = stopped?._meta?.quota.model_usage ?? [];
    models.totals(totals.map(({ model, token_count }) => [model, token_count.output_tokens]));
    if (!models.result) models.answeredBy(this.#currentModel);
    return stopped?.stopReason ?? "";
  }

  async #cancel(): Promise<void> {
    if (this.#finished) return;
    this.#interrupted = true;
    if (!this.#prompted) return;
    const { agent, sessionId, answer } = this.#prompted;
    await Promise.allSettled([agent.notify("session/cancel", { sessionId }), answer]);
  }

  #permit({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    if (this.#interrupted || this.#finished) return { outcome: "cancelled" };
    const { outcome, refusal } = decidePermission(
      this.#calls.note(ToolCallUpdate.parse(toolCall)),
      options,
      this.#job,
    );
    if (refusal) this.#session.transcript.line(`[Permission refused: ${oneLine(refusal, 400)}]`);
    return outcome;
  }

  #update(params: unknown): void {
    const { sessionId, update } = Notification.safeParse(params).data ?? {};
    if (!update) return;
    const session = this.#session;
    // Any other session belongs to a subagent, whose messages are not searched for a report.
    const own = sessionId === this.#prompted?.sessionId;
    this.#setThinking(update.sessionUpdate === "agent_thought_chunk");
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (own) session.saidPart(update.content.text);
        else session.transcript.fragment(update.content.text);
        break;
      case "tool_call":
      case "tool_call_update":
        this.#calls.note(update);
        break;
      case "plan": {
        const current = update.entries.find(({ status }) => status === "in_progress");
        if (current) session.transcript.activity(current.content);
        break;
      }
      case "config_option_update":
        if (own) this.#currentModel = modelOption(update.configOptions)?.currentValue ?? "";
        break;
      case "usage_update":
        if (own) session.spent(0, update.cost.amount);
    }
  }

  /** Shows "thinking" once for each run of thought chunks, which arrive a few words at a time. */
  #setThinking(thinking: boolean): void {
    if (thinking && !this.#thinking) this.#session.thinking();
    this.#thinking = thinking;
  }
}

function modelOption(options: z.infer<typeof ConfigOptions>) {
  return options.find(({ id, category }) => category === "model" || id === "model");
}

/** Sets the session's model, and returns the one that the agent then names, if it names any. */
async function chooseModel(
  agent: ClientContext,
  opened: z.infer<typeof NewSessionReply>,
  model: string,
): Promise<string> {
  const { sessionId, configOptions } = opened;
  const option = modelOption(configOptions);
  try {
    if (option) {
      const params = { sessionId, configId: option.id, value: model };
      const reply = await agent.request("session/set_config_option", params);
      return (
        modelOption(ConfigReply.safeParse(reply).data?.configOptions ?? [])?.currentValue ?? ""
      );
    }
    // `session/set_model` is from an earlier draft of ACP, and is all that Gemini CLI supports.
    await agent.request("session/set_model", { sessionId, modelId: model });
    return "";
  } catch (error) {
    if (!(error instanceof RequestError) || failureOfError(error).kind !== "crashed") throw error;
    const advice =
      "correct `model` in proctor.toml, or name the model in the agent's own arguments";
    throw new ProtocolViolation(
      `The agent would not use the model ${model} (${oneLine(error.message)}); ${advice}.`,
      { cause: error },
    );
  }
}
