import type { AgentEvent } from "../agents/agent.ts";
import { type AttemptProgress, WINDOW_BYTES } from "../fleet/format.ts";
import { Capture } from "../process/capture.ts";
import type { Usage } from "../rules/claims.ts";
import { oneLine } from "../text/clip.ts";
import type { SecretFilter, Secrets } from "../text/secrets.ts";

const MAX_WARNINGS = 20;

/** Collects an agent's events on a worker: the latest go in heartbeats, and all in the result. */
export class AttemptLog {
  outputBytes = 0;
  #hasFinished = false;
  /** Why the agent's work cannot be handed in. */
  #obstacle: string | null = null;
  readonly #machine: string;
  readonly #onNews: () => void;
  readonly warnings: string[] = [];
  readonly #output = new Capture(2 * 2 ** 20, 2 ** 20);
  readonly #secrets: Secrets;
  readonly #filter: SecretFilter;
  #window: Buffer = Buffer.alloc(0);
  #usage: Usage = { tokens: null, costUsd: null };
  #activity: string;

  /** `onNews` is called for what the supervisor should hear before the next regular heartbeat. */
  constructor(machine: string, secrets: Secrets, onNews: () => void) {
    this.#machine = machine;
    this.#onNews = onNews;
    this.#secrets = secrets;
    this.#filter = secrets.filter();
    this.#activity = `Taken by ${machine}`;
  }

  readonly emit = (event: AgentEvent): void => {
    if (event.type === "activity") this.#activity = this.#secrets.mask(event.summary).slice(0, 300);
    else if (event.type === "usage") this.noteUsage(event.usage);
    else if (event.type === "output") this.#print(this.#filter.pass(event.data));
    else if (this.warnings.length < MAX_WARNINGS) this.warnings.push(event.text);
  };

  noteUsage({ tokens, costUsd }: Usage): void {
    const known = this.#usage;
    this.#usage = { tokens: tokens ?? known.tokens, costUsd: costUsd ?? known.costUsd };
    if (this.#usage.tokens !== known.tokens || this.#usage.costUsd !== known.costUsd)
      this.#onNews();
  }

  noteFinished(): void {
    this.#hasFinished = true;
    this.#onNews();
  }

  noteObstacle(cause: string): void {
    const isFirst = this.#obstacle === null;
    this.#obstacle = oneLine(this.#secrets.mask(cause), 400);
    if (isFirst) this.#onNews();
  }

  progress(): AttemptProgress {
    const { outputBytes } = this;
    return {
      machine: this.#machine,
      hasFinished: this.#hasFinished,
      obstacle: this.#obstacle,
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
