import type { AgentEvent } from "../agents/agent.ts";
import type { Usage } from "../rules/claims.ts";
import { sentence } from "../text/clip.ts";
import type { AttemptProgress } from "./format.ts";

/** Turns what a worker reports of one attempt into the events that a local agent would have given. */
export class EventRelay {
  /** The latest heartbeat. */
  last: AttemptProgress | null = null;
  readonly #step: string;
  readonly #emit: (event: AgentEvent) => void;
  #shownBytes = 0;
  #hasGap = false;

  constructor(step: string, emit: (event: AgentEvent) => void) {
    this.#step = step;
    this.#emit = emit;
  }

  get usage(): Usage {
    return this.last?.usage ?? { tokens: null, costUsd: null };
  }

  /** Relays one heartbeat, and returns whether it shows work under way. */
  progress(heartbeat: AttemptProgress | null): boolean {
    if (!heartbeat) return false;
    const { machine, usage, activity, obstacle, outputBytes } = heartbeat;
    const before = this.last;
    this.last = heartbeat;
    this.#emit({ type: "usage", usage });
    if (activity !== before?.activity) this.#emit({ type: "activity", summary: activity });
    if (obstacle && !before?.obstacle) {
      const text = `${machine} could not hand in ${this.#step}, and kept the work to try again. ${sentence(obstacle)}`;
      this.#emit({ type: "warning", text });
    }

    const window = Buffer.from(heartbeat.window, "base64");
    const unseen = outputBytes - this.#shownBytes;
    if (unseen > window.length) {
      this.#hasGap = true;
      this.#print("\n[… more than a heartbeat holds; it follows when the attempt ends …]\n");
    }
    if (unseen > 0) {
      this.#print(window.subarray(-unseen));
      this.#shownBytes = outputBytes;
    }
    return obstacle === null;
  }

  finish(output: string, outputBytes: number): void {
    const bytes = Buffer.from(output);
    const followsOn = this.#shownBytes === 0 || (!this.#hasGap && bytes.length === outputBytes);
    this.#print(followsOn ? bytes.subarray(this.#shownBytes) : `\n[The whole output:]\n${output}`);
  }

  #print(data: string | Buffer): void {
    if (data.length > 0) this.#emit({ type: "output", data });
  }
}
