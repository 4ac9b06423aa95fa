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
import { failureOfEnding, failureToStart } from "../ending.ts";
import { readReport } from "../report.ts";
import { converse } from "./connection.ts";
import { Breach, failureOfError, failureOfStop } from "./failures.ts";
import { decide } from "./permissions.ts";
import { ToolCalls, ToolNews } from "./tool-calls.ts";

const Opened = z.object({
  sessionId: z.string(),
  configOptions: z.array(z.object({ id: text, category: text })).catch([]),
});
/** `usage` is still a draft of the protocol's, but agents send it. */
const Stopped = z.object({ stopReason: text, usage: maybe(z.object({ totalTokens: amount })) });
const Notification = z.object({
  sessionId: text,
  update: z.discriminatedUnion("sessionUpdate", [
    z.object({ sessionUpdate: z.literal("agent_message_chunk"), content: z.object({ text }) }),
    z.object({ sessionUpdate: z.literal("agent_thought_chunk") }),
    ToolNews.extend({ sessionUpdate: z.literal(["tool_call", "tool_call_update"]) }),
    z.object({
      sessionUpdate: z.literal("plan"),
      entries: z.array(z.object({ content: text, status: text })),
    }),
    // Its `used` is how full the context is, not what has been spent.
    z.object({
      sessionUpdate: z.literal("usage_update"),
      cost: z.object({ amount, currency: z.literal("USD") }),
    }),
  ]),
});

/** One job, as one prompt to a new session of a new process. */
export class Turn {
  readonly #job: Job;
  readonly #model: string | undefined;
  readonly #session: Session;
  readonly #calls: ToolCalls;
  #prompted: { agent: ClientContext; sessionId: string; answer: Promise<unknown> } | undefined;
  #over = false;
  /** Proctor began to end the agent before its turn was over, so how it says that the turn ended is not the cause. */
  #interrupted = false;
  #thinking = false;

  constructor(job: Job, model: string | undefined) {
    this.#job = job;
    this.#model = model;
    this.#session = new Session(job);
    this.#calls = new ToolCalls(this.#session);
  }

  async take(launch: Launch): Promise<Outcome> {
    const failure = await this.#run(launch).catch((error) => failureToStart(launch.command, error));
    const { report, usage } = this.#session;
    return { failure, report: { ...readReport(this.#job.reportFile), ...report }, usage };
  }

  async #run(launch: Launch): Promise<AgentFailure | null> {
    const { transcript } = this.#session;
    const stray = (line: string) => transcript.line(line);
    const stderr = new Lines(stray, (bytes) =>
      stray(`[… a line of ${count(bytes, "byte")} left out …]`),
    );
    const { ending, value, error } = await converse(
      this.#job.launch,
      { ...launch, onStderr: stderr.write, windUp: () => this.#cancel() },
      {
        stray,
        missed: () => this.#session.missedLine(),
        update: (params) => this.#update(params),
        permit: (request) => this.#permit(request),
        talk: (agent) => this.#talk(agent).finally(() => (this.#over = true)),
      },
    );
    stderr.flush();
    if (value !== undefined && !this.#interrupted) return failureOfStop(value);
    // An error in the greeting comes before any turn, and so before any interruption.
    if (error !== undefined && !(this.#interrupted && this.#prompted)) {
      const failure = failureOfError(error);
      transcript.line(failure.message);
      return failure;
    }
    const { lastOutput } = transcript;
    const left =
      "The agent exited before its turn was over; check that its arguments put it in ACP mode.";
    return (
      failureOfEnding(ending, this.#job.limits, lastOutput) ?? {
        kind: "crashed",
        message: lastOutput ? `${left} Its last output was: ${lastOutput}` : left,
      }
    );
  }

  /** Resolves to the stop reason. */
  async #talk(agent: ClientContext): Promise<string> {
    const { cwd, prompt } = this.#job;
    const opened = Opened.safeParse(
      await agent.request("session/new", { cwd, mcpServers: [] }),
    ).data;
    if (!opened) throw new Breach("The agent's answer to `session/new` names no session.");
    if (this.#model) await chooseModel(agent, opened, this.#model);
    if (this.#interrupted) return "cancelled";

    const { sessionId } = opened;
    this.#think(true);
    const answer = agent.request("session/prompt", {
      sessionId,
      prompt: [{ type: "text", text: prompt }],
    });
    this.#prompted = { agent, sessionId, answer };
    const stopped = Stopped.safeParse(await answer).data;
    this.#session.spent(stopped?.usage?.totalTokens ?? 0);
    return stopped?.stopReason ?? "";
  }

  async #cancel(): Promise<void> {
    if (this.#over) return;
    this.#interrupted = true;
    if (!this.#prompted) return;
    const { agent, sessionId, answer } = this.#prompted;
    await Promise.allSettled([agent.notify("session/cancel", { sessionId }), answer]);
  }

  #permit({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    if (this.#interrupted || this.#over) return { outcome: "cancelled" };
    const { outcome, refusal } = decide(
      this.#calls.note(ToolNews.parse(toolCall)),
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
    // Any other session is a subagent's, whose words are no report.
    const own = sessionId === this.#prompted?.sessionId;
    this.#think(update.sessionUpdate === "agent_thought_chunk");
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (own) session.saidPart(update.content.text);
        else session.transcript.piece(update.content.text);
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
      case "usage_update":
        if (own) session.spent(0, update.cost.amount);
    }
  }

  /** Thoughts come a few words at a time, and one mention is enough. */
  #think(thinking: boolean): void {
    if (thinking && !this.#thinking) this.#session.thinking();
    this.#thinking = thinking;
  }
}

async function chooseModel(
  agent: ClientContext,
  opened: z.infer<typeof Opened>,
  model: string,
): Promise<void> {
  const { sessionId, configOptions } = opened;
  const option = configOptions.find(({ id, category }) => category === "model" || id === "model");
  try {
    if (option)
      await agent.request("session/set_config_option", {
        sessionId,
        configId: option.id,
        value: model,
      });
    // An earlier draft's method, and the only one that Gemini CLI has.
    else await agent.request("session/set_model", { sessionId, modelId: model });
  } catch (error) {
    if (!(error instanceof RequestError) || failureOfError(error).kind !== "crashed") throw error;
    const advice =
      "correct `model` in proctor.toml, or name the model in the agent's own arguments";
    throw new Breach(
      `The agent would not use the model ${model} (${oneLine(error.message)}); ${advice}.`,
    );
  }
}
