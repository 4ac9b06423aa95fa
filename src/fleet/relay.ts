import type { AgentEvent } from "../agents/agent.ts";
import type { Usage } from "../rules/claims.ts";
import type { AttemptProgress } from "./format.ts";

/** Turns what workers report of one attempt into the events that a local agent would have given. */
export class EventRelay {
  readonly #emit: (event: AgentEvent) => void;
  /** The usage of each round (one worker's try), because a worker that died has spent money too. */
  readonly #usage = new Map<number, Usage>();
  /** The usage of earlier rounds, from before Temporal lost the job and it was sent again. */
  readonly #forgotten: Usage[] = [];
  #round = 0;
  #shownBytes = 0;
  #hasGap = false;
  #activity = "";

  constructor(emit: (event: AgentEvent) => void) {
    this.#emit = emit;
  }

  /** Called when the job is sent or sent again, after which its rounds count from 1. */
  restart(): void {
    this.#forgotten.push(...this.#usage.values());
    this.#usage.clear();
    this.#round = 0;
  }

  /**
   * Relays one heartbeat. A heartbeat of another round is ignored, since Temporal keeps a dead
   * worker's last one until its successor sends one.
   */
  progress(heartbeat: AttemptProgress | null, round: number): void {
    if (heartbeat?.round !== round) return;
    this.#enter(round, heartbeat.usage);
    this.#emit({ type: "usage", usage: this.total() });
    if (heartbeat.activity !== this.#activity)
      this.#emit({ type: "activity", summary: heartbeat.activity });
    this.#activity = heartbeat.activity;

    const window = Buffer.from(heartbeat.window, "base64");
    const unseen = heartbeat.outputBytes - this.#shownBytes;
    if (unseen <= 0) return;
    this.#hasGap ||= unseen > window.length;
    if (unseen > window.length)
      this.#print("\n[… more than a heartbeat holds; it follows when the attempt ends …]\n");
    this.#print(window.subarray(-unseen));
    this.#shownBytes = heartbeat.outputBytes;
  }

  finish(round: number, output: string, outputBytes: number, usage: Usage): void {
    this.#enter(round, usage);
    const bytes = Buffer.from(output);
    const followsOn = this.#shownBytes === 0 || (!this.#hasGap && bytes.length === outputBytes);
    this.#print(followsOn ? bytes.subarray(this.#shownBytes) : `\n[The whole output:]\n${output}`);
  }

  total(): Usage {
    const sum = (key: keyof Usage) => {
      const known = [...this.#forgotten, ...this.#usage.values()].flatMap(
        (usage) => usage[key] ?? [],
      );
      return known.length === 0 ? null : known.reduce((a, b) => a + b);
    };
    return { tokens: sum("tokens"), costUsd: sum("costUsd") };
  }

  #enter(round: number, usage: Usage): void {
    this.#usage.set(round, usage);
    if (round === this.#round) return;
    if (this.#round > 0 || this.#forgotten.length > 0)
      this.#print("\n[Another worker has taken over.]\n");
    [this.#round, this.#shownBytes, this.#hasGap] = [round, 0, false];
  }

  #print(data: string | Buffer): void {
    if (data.length > 0) this.#emit({ type: "output", data });
  }
}
