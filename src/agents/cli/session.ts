import type { ProcessResult } from "../../process/run.ts";
import type { AgentFailure, Report, Usage } from "../../rules/claims.ts";
import type { Job } from "../agent.ts";
import { failureOfEnding } from "../ending.ts";
import { misplacedReport, reportInMessage } from "../report.ts";
import { type ApiError, failureOfApiError } from "./api-error.ts";
import { Transcript } from "./transcript.ts";

/** How long a CLI may take to exit once it has given its result. */
export const EXIT_GRACE_MS = 5000;
const MESSAGE_CHARS = 2 ** 20;

type State =
  | { is: "working" }
  | { is: "retrying"; failure: AgentFailure }
  | { is: "finished"; failure: AgentFailure | null };

/** One run of a CLI, as its adapter tells it. The latest word counts: progress wipes out any error before it. */
export class Session {
  readonly transcript: Transcript;
  readonly #job: Job;
  readonly #stop = new AbortController();
  #state: State = { is: "working" };
  #timer: NodeJS.Timeout | undefined;
  /** What the model has said since it last called a tool. */
  #message = "";
  /** Why having no report in that message would not show that it has no objection. */
  #earlier: Report = {};
  #usage: Usage = { tokens: null, costUsd: null };

  constructor(job: Job) {
    this.#job = job;
    this.transcript = new Transcript(job.emit);
  }

  /** Aborts when there is no point in waiting for the CLI any longer. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get usage(): Usage {
    return this.#usage;
  }

  get message(): string {
    return this.#message;
  }

  get report(): Report {
    return {
      ...(this.#message.includes("proctor-report") ? {} : this.#earlier),
      ...reportInMessage(this.#message),
    };
  }

  /** The model has been heard from. */
  progressed(): void {
    this.#enter({ is: "working" });
  }

  thinking(): void {
    this.progressed();
    this.transcript.activity("thinking");
  }

  said(text: string): void {
    this.saidPart(`${text}\n`);
  }

  /** For a CLI that streams its messages. */
  saidPart(text: string): void {
    this.progressed();
    if (this.#message === "" && text.trim() !== "") this.transcript.activity(text);
    this.#message += text;
    if (this.#message.length > 2 * MESSAGE_CHARS)
      this.#message = this.#message.slice(-MESSAGE_CHARS);
    this.transcript.piece(text);
  }

  calledTool(name: string, input: Record<string, unknown>): void {
    this.progressed();
    if (this.#message.includes("proctor-report")) this.#earlier = misplacedReport(this.#message);
    this.#message = "";
    this.transcript.toolCall(name, input);
  }

  /** A line of its protocol was too long to read. Only a report that is read makes up for that. */
  missedLine(): void {
    this.#earlier = {
      unreadable: "may have been in a line that was too long to read",
      ...this.#earlier,
    };
  }

  /** The run's totals so far. CLIs print zero for what they do not know, such as the price of a model. */
  spent(tokens: number, costUsd = 0): void {
    if (tokens <= 0 && costUsd <= 0) return;
    this.#usage = {
      tokens: tokens > 0 ? tokens : this.#usage.tokens,
      costUsd: costUsd > 0 ? costUsd : this.#usage.costUsd,
    };
    this.#job.emit({ type: "usage", usage: this.#usage });
  }

  /** The CLI met an error and will try again. It is ended if it has not got past it within `patienceMs`. */
  retrying(error: ApiError, patienceMs?: number): void {
    // Stderr and stdout arrive in no fixed order, so a log line may trail the result that it led to.
    if (this.#state.is === "finished") return;
    const failure = failureOfApiError({ otherwise: "overloaded", ...error });
    // One refusal may only mean that a login's token is due for renewal.
    const refusedTwice =
      failure.kind === "bad-key" &&
      this.#state.is === "retrying" &&
      this.#state.failure.kind === "bad-key";
    this.transcript.activity(`retrying: ${error.text}`);
    this.#enter({ is: "retrying", failure }, refusedTwice ? 0 : patienceMs);
  }

  /** The CLI gave its result, and is ended if it has neither exited nor gone back to work within `graceMs`. */
  finished(error: ApiError | null, graceMs: number | undefined): void {
    this.#enter({ is: "finished", failure: error && failureOfApiError(error) }, graceMs);
  }

  failure(result: ProcessResult): AgentFailure | null {
    const state = this.#state;
    if (state.is === "finished") return state.failure;
    const ending = failureOfEnding(result, this.#job.limits, this.transcript.lastOutput);
    return ending && state.is === "retrying" ? state.failure : ending;
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #enter(state: State, waitMs?: number): void {
    if (this.signal.aborted) return; // What a CLI says about being ended changes nothing.
    this.#state = state;
    clearTimeout(this.#timer);
    if (waitMs === 0) this.#stop.abort();
    else if (waitMs !== undefined) this.#timer = setTimeout(() => this.#stop.abort(), waitMs);
  }
}
