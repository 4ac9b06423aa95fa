import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { AgentEvent } from "../../agents/agent.ts";
import { logIgnored } from "../../debug.ts";
import { machineFault } from "../../errors.ts";
import { LogFile } from "../../process/log-file.ts";
import { Throttle } from "../../process/throttle.ts";
import type { Usage } from "../../rules/claims.ts";
import type { Attempt } from "../../rules/state.ts";
import type { SecretFilter, Secrets } from "../../text/secrets.ts";
import { TokenFilter, withoutTokens } from "../../text/tokens.ts";
import type { ActiveRun } from "../active-run.ts";
import { attemptKey } from "../lease.ts";

/** An agent's usage is stored at most this often, since each update is a write to the store. */
export const USAGE_INTERVAL_MS = 5000;

/** Keeps what one agent is told, prints and spends during an attempt. */
export class Transcript {
  readonly #run: ActiveRun;
  readonly #attempt: Attempt;
  readonly #log: AgentLog;
  readonly #usageUpdates = new Throttle(USAGE_INTERVAL_MS, () =>
    this.#run.lease.record({
      type: "attempt.spent",
      ...attemptKey(this.#attempt),
      usage: this.#usage,
    }),
  );
  #usage: Usage;
  #isActive: boolean;

  constructor(run: ActiveRun, attempt: Attempt, prompt: string) {
    this.#run = run;
    this.#attempt = attempt;
    this.#usage = attempt.usage;
    this.#isActive = attempt.active;
    const file = run.home.attemptFile.bind(run.home, run.lease.state.id, attempt.serial);
    const { secrets } = run.lease;
    writeFileSync(file("prompt.md"), secrets.mask(prompt), { mode: 0o600 });
    this.#log = new AgentLog(file("output.log"), secrets);
  }

  /** A store that cannot be written for now is no reason to end an agent that is at work. */
  readonly emit = (event: AgentEvent): void => {
    try {
      this.#keep(event);
    } catch (error) {
      if (!machineFault(error)) throw error;
      logIgnored("storing what an agent reports", error);
    }
  };

  #keep(event: AgentEvent): void {
    const { lease, emit } = this.#run;
    if (!this.#isActive && !lease.journal.isLocked()) {
      this.#isActive = true;
      lease.record({ type: "attempt.active", ...attemptKey(this.#attempt) });
    }
    if (event.type === "output") this.#log.write(event.data);
    else if (event.type === "activity")
      emit({ ...lease.secrets.mask(withoutTokens(event)), step: this.#attempt.step });
    else if (event.type === "warning") lease.warn(withoutTokens(event.text));
    else this.#noteUsage(event.usage);
  }

  /** Stores the agent's last figures, and returns all that is known of its usage. */
  storeUsage(usage: Usage): Usage {
    this.#noteUsage(usage);
    this.#usageUpdates.flush();
    return this.#usage;
  }

  close(): void {
    try {
      this.#usageUpdates.flush();
    } finally {
      this.#log.close();
    }
  }

  #noteUsage(usage: Usage): void {
    const known = this.#usage;
    this.#usage = { tokens: usage.tokens ?? known.tokens, costUsd: usage.costUsd ?? known.costUsd };
    if (this.#usage.tokens !== known.tokens || this.#usage.costUsd !== known.costUsd)
      this.#usageUpdates.request();
  }
}

/** Masks, in an agent's stored output, the secrets that became known only after it had printed. */
export function maskOutputAgain({ home, lease }: ActiveRun, attempt: Attempt): void {
  const file = home.attemptFile(lease.state.id, attempt.serial, "output.log");
  if (!existsSync(file)) return;
  const filter = lease.secrets.filter();
  writeFileSync(file, Buffer.concat([filter.pass(readFileSync(file)), filter.flush()]));
}

/** What an agent prints, stored without the socket's tokens or the environment's secrets. */
export class AgentLog {
  readonly #file: LogFile;
  readonly #tokens = new TokenFilter();
  readonly #secrets: SecretFilter;

  constructor(file: string, secrets: Secrets) {
    this.#file = new LogFile(file);
    this.#secrets = secrets.filter();
  }

  write(data: Buffer | string): void {
    this.#file.write(this.#tokens.pass(this.#secrets.pass(data)));
  }

  close(): void {
    try {
      this.#file.write(this.#tokens.pass(this.#secrets.flush()));
      this.#file.write(this.#tokens.rest);
    } finally {
      this.#file.close();
    }
  }
}
