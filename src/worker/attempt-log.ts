import type { AgentEvent } from "../agents/agent.ts";
import { type AttemptProgress, WINDOW_BYTES } from "../fleet/format.ts";
import { Capture } from "../process/capture.ts";
import type { Usage } from "../rules/claims.ts";
import type { SecretFilter, Secrets } from "../text/secrets.ts";

const MAX_WARNINGS = 20;

/** Collects an agent's events on a worker: the latest go in heartbeats, and all in the result. */
export class AttemptLog {
  outputBytes = 0;
  readonly warnings: string[] = [];
  readonly #output = new Capture(2 * 2 ** 20, 2 ** 20);
  readonly #secrets: Secrets;
  readonly #filter: SecretFilter;
  #window: Buffer = Buffer.alloc(0);
  #usage: Usage = { tokens: null, costUsd: null };
  #activity: string;

  constructor(activity: string, secrets: Secrets) {
    this.#secrets = secrets;
    this.#filter = secrets.filter();
    this.#activity = activity;
  }

  readonly emit = (event: AgentEvent): void => {
    if (event.type === "activity") this.#activity = this.#secrets.mask(event.summary).slice(0, 300);
    else if (event.type === "usage") this.#usage = event.usage;
    else if (event.type === "output") this.#print(this.#filter.pass(event.data));
    else if (this.warnings.length < MAX_WARNINGS) this.warnings.push(event.text);
  };

  progress(round: number): AttemptProgress {
    const { outputBytes } = this;
    return {
      round,
      activity: this.#activity,
      usage: this.#usage,
      outputBytes,
      window: this.#window.toString("base64"),
    };
  }

  /** Flushes the output that the secret filter still holds. Call it once the agent has ended. */
  close(): void {
    this.#print(this.#filter.flush());
  }

  text(): string {
    return this.#output.text();
  }

  #print(bytes: Buffer): void {
    this.outputBytes += bytes.length;
    this.#output.write(bytes);
    this.#window = Buffer.concat([this.#window, bytes.subarray(-WINDOW_BYTES)]).subarray(
      -WINDOW_BYTES,
    );
  }
}
