import type { AgentEvent } from "../agents/agent.ts";
import type { Usage } from "../rules/claims.ts";
import type { Progress } from "./format.ts";

/** Turns what workers report of one attempt into the events that a local agent would have given. */
export class Relay {
  readonly #emit: (event: AgentEvent) => void;
  /** By round: a worker that died had spent money too. */
  readonly #usage = new Map<number, Usage>();
  /** Of the rounds that Temporal has forgotten. */
  readonly #forgotten: Usage[] = [];
  #round = 0;
  #shownBytes = 0;
  #hasGap = false;
  #activity = "";

  constructor(emit: (event: AgentEvent) => void) {
    this.#emit = emit;
  }

  /** The job is sent, perhaps again, and its rounds count from 1. */
  startAnew(): void {
    this.#forgotten.push(...this.#usage.values());
    this.#usage.clear();
    this.#round = 0;
  }

  /** Temporal keeps a dead worker's last heartbeat until its successor sends one. */
  progress(news: Progress | null, round: number): void {
    if (news?.round !== round) return;
    this.#enter(round, news.usage);
    this.#emit({ type: "usage", usage: this.total() });
    if (news.activity !== this.#activity) this.#emit({ type: "activity", summary: news.activity });
    this.#activity = news.activity;

    const window = Buffer.from(news.window, "base64");
    const unseen = news.outputBytes - this.#shownBytes;
    if (unseen <= 0) return;
    this.#hasGap ||= unseen > window.length;
    if (unseen > window.length)
      this.#print("\n[… more than a heartbeat holds; it follows when the attempt ends …]\n");
    this.#print(window.subarray(-unseen));
    this.#shownBytes = news.outputBytes;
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
