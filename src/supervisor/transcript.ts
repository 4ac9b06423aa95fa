import { writeFileSync } from "node:fs";
import type { AgentEvent } from "../agents/agent.ts";
import { LogFile } from "../process/log-file.ts";
import type { Usage } from "../rules/claims.ts";
import type { Attempt } from "../rules/state.ts";
import { TokenFilter, withoutTokens } from "../text/tokens.ts";
import type { Context } from "./context.ts";
import { about } from "./lease.ts";

/** Each update is a synchronous write to the store, so a chatty agent's are thinned out. */
const USAGE_INTERVAL_MS = 5000;

/** Keeps what one agent is told, prints and spends during an attempt. */
export class Transcript {
  readonly #context: Context;
  readonly #attempt: Attempt;
  readonly #log: LogFile;
  readonly #tokens = new TokenFilter();
  #usageStoredAt = Number.NEGATIVE_INFINITY;

  constructor(context: Context, attempt: Attempt, prompt: string) {
    this.#context = context;
    this.#attempt = attempt;
    const file = context.home.attemptFile.bind(context.home, context.lease.state.id, attempt.serial);
    writeFileSync(file("prompt.md"), prompt, { mode: 0o600 });
    this.#log = new LogFile(file("output.log"));
  }

  readonly emit = (event: AgentEvent): void => {
    const { lease, emit } = this.#context;
    if (!this.#attempt.active) lease.record({ type: "attempt.active", ...about(this.#attempt) });
    if (event.type === "output") this.#log.write(this.#tokens.pass(event.data));
    else if (event.type === "activity") emit({ ...withoutTokens(event), step: this.#attempt.step });
    else if (event.type === "warning") lease.warn(withoutTokens(event.text));
    else if (performance.now() - this.#usageStoredAt > USAGE_INTERVAL_MS) this.storeUsage(event.usage);
  };

  storeUsage(usage: Usage): void {
    const known = this.#attempt.usage;
    const latest = { tokens: usage.tokens ?? known.tokens, costUsd: usage.costUsd ?? known.costUsd };
    if (latest.tokens === known.tokens && latest.costUsd === known.costUsd) return;
    this.#usageStoredAt = performance.now();
    this.#context.lease.record({ type: "attempt.spent", ...about(this.#attempt), usage: latest });
  }

  close(): void {
    try {
      this.#log.write(this.#tokens.rest);
    } finally {
      this.#log.close();
    }
  }
}
