import type { ProcessResult } from "../../process/run.ts";
import type { AgentFailure, Report, Usage } from "../../rules/claims.ts";
import type { Job, Outcome } from "../agent.ts";
import { failureOfExit } from "../exit.ts";
import { misplacedReport, reportInMessage } from "../report.ts";
import { type ApiError, failureOfApiError } from "./api-error.ts";
import { ModelTracker } from "./model-tracker.ts";
import { CliTranscript } from "./transcript.ts";

/** How long a CLI may take to exit once it has given its result. */
export const EXIT_GRACE_MS = 5000;
const MESSAGE_CHARS = 2 ** 20;

type SessionState =
  | { is: "working" }
  | { is: "retrying"; failure: AgentFailure }
  | { is: "finished"; failure: AgentFailure | null };

/**
 * Tracks one run of a CLI from what its adapter reports: its state, usage and final message. The
 * latest event wins, so progress clears any earlier error.
 */
export class Session {
  readonly transcript: CliTranscript;
  readonly models: ModelTracker;
  readonly #job: Job;
  readonly #stop = new AbortController();
  #state: SessionState = { is: "working" };
  #timer: NodeJS.Timeout | undefined;
  /** What the model has said since it last called a tool. */
  #message = "";
  /**
   * Marks the report as unreadable if one may have been missed earlier in the run. Used only when
   * the final message has no report.
   */
  #fallbackReport: Report = {};
  #usage: Usage = { tokens: null, costUsd: null };
  #hasAnswered = false;

  /** `model` is the one that the CLI was asked to use, if any. */
  constructor(job: Job, model?: string) {
    this.models = new ModelTracker(model);
    this.#job = job;
    this.transcript = new CliTranscript(job.emit);
  }

  /** Aborts when there is no point in waiting for the CLI any longer. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get message(): string {
    return this.#message;
  }

  get report(): Report {
    return {
      ...(this.#message.includes("proctor-report") ? {} : this.#fallbackReport),
      ...reportInMessage(this.#message),
    };
  }

  /** Records that the model responded, which clears any earlier error. */
  progressed(): void {
    this.#enter({ is: "working" });
  }

  /** Records that a model has answered, which shows that the CLI is able to work. */
  answered(): void {
    this.#hasAnswered = true;
    this.progressed();
  }

  thinking(): void {
    this.progressed();
    this.transcript.activity("thinking");
  }

  said(text: string): void {
    this.saidPart(`${text}\n`);
  }

  /** Appends a fragment to the current message, for a CLI that streams its messages. */
  saidPart(text: string): void {
    this.answered();
    if (this.#message === "" && text.trim() !== "") this.transcript.activity(text);
    this.#message += text;
    if (this.#message.length > 2 * MESSAGE_CHARS)
      this.#message = this.#message.slice(-MESSAGE_CHARS);
    this.transcript.fragment(text);
  }

  calledTool(name: string, input: Record<string, unknown>): void {
    this.answered();
    if (this.#message.includes("proctor-report"))
      this.#fallbackReport = misplacedReport(this.#message);
    this.#message = "";
    this.transcript.toolCall(name, input);
  }

  /**
   * Records that an event was too long to read. It may have held the report, so the report counts
   * as unreadable unless the final message has one.
   */
  missedLine(): void {
    this.#fallbackReport = {
      unreadable: "may have been in a line that was too long to read",
      ...this.#fallbackReport,
    };
  }

  /**
   * Records the run's total usage so far. Zero is ignored, because CLIs print it for what they do
   * not know, such as a model's price.
   */
  spent(tokens: number, costUsd = 0): void {
    if (tokens <= 0 && costUsd <= 0) return;
    this.#usage = {
      tokens: tokens > 0 ? tokens : this.#usage.tokens,
      costUsd: costUsd > 0 ? costUsd : this.#usage.costUsd,
    };
    this.#job.emit({ type: "usage", usage: this.#usage });
  }

  /**
   * Records that the CLI will retry after an error. It is ended unless it recovers within `waitMs`.
   */
  retrying(error: ApiError, waitMs?: number): void {
    // Stderr and stdout arrive in no fixed order, so a log line may trail the result that it led
    // to.
    if (this.#state.is === "finished") return;
    const failure = failureOfApiError({ otherwise: "overloaded", ...error });
    // Give up only at the second authentication error: the first may just mean that the login's
    // token is due for renewal.
    const refusedTwice =
      failure.kind === "bad-key" &&
      this.#state.is === "retrying" &&
      this.#state.failure.kind === "bad-key";
    this.transcript.activity(`retrying: ${error.text}`);
    this.#enter({ is: "retrying", failure }, refusedTwice ? 0 : waitMs);
  }

  /** Records the CLI's result. It is ended unless it exits or resumes work within `graceMs`. */
  finished(error: ApiError | null, graceMs: number | undefined): void {
    this.#enter({ is: "finished", failure: error && failureOfApiError(error) }, graceMs);
  }

  failure(result: ProcessResult): AgentFailure | null {
    const state = this.#state;
    if (state.is === "finished") return state.failure;
    const exit = failureOfExit(result, this.#job.limits, this.transcript.lastOutput);
    return exit && state.is === "retrying" ? state.failure : exit;
  }

  /** What the run came to, given how it failed and what its report file holds. */
  outcome(failure: AgentFailure | null, filedReport: Report): Outcome {
    const unanswered =
      failure?.kind === "crashed" && !failure.silent && !this.#hasAnswered && !this.#usage.tokens;
    const models = this.models.result;
    return {
      failure: unanswered ? { ...failure, unanswered } : failure,
      report: { ...filedReport, ...this.report },
      usage: this.#usage,
      ...(models && { models }),
    };
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #enter(state: SessionState, waitMs?: number): void {
    // Ignore whatever the CLI reports once proctor has begun to end it.
    if (this.signal.aborted) return;
    this.#state = state;
    clearTimeout(this.#timer);
    if (waitMs === 0) this.#stop.abort();
    else if (waitMs !== undefined) this.#timer = setTimeout(() => this.#stop.abort(), waitMs);
  }
}
