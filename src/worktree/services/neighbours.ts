// Tracks the agents and checks that are at work side by side, so that one which finds a fixed port
// taken can tell whether a neighbour may hold it, and wait for that neighbour.
import { EventEmitter, once } from "node:events";
import type { WorktreePaths } from "../provisioner.ts";

type Role = WorktreePaths["role"];

/** How servers and their runtimes say that a port is taken. An exit code never tells. */
const PORT_IN_USE = new RegExp(
  [
    "EADDRINUSE|AddrInUse|BindException",
    "address (?:is )?(?:already )?in use",
    String.raw`\bport\b.{0,40}\b(?:in use|taken|busy|occupied|already (?:allocated|used|bound))`,
    "already (?:running|listening) on port",
    String.raw`(?:could not|cannot|can't|failed to|unable to) (?:bind|listen)\b.{0,40}(?:port|:\d)`,
  ].join("|"),
  "i",
);
/** A line that only names a test, which may well be about ports that are in use. */
const TEST_NAME = /^\s*(?:[✓✔√]|ok \d|# Subtest:|=== RUN|--- PASS)|\bPASSED\b|\.\.\. ok$/;

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 300_000;

export function saysPortInUse(output: string): boolean {
  return output.split("\n").some((line) => PORT_IN_USE.test(line) && !TEST_NAME.test(line));
}

export class Neighbours {
  readonly #present = new Set<{ role: Role }>();
  /** For each `watch` under way, the roles that it has seen. */
  readonly #watches = new Set<Set<Role>>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #onWait: () => void;
  #holds = 0;

  /** `onWait` is called whenever waiting for a neighbour has resolved a clash. */
  constructor(onWait: () => void = () => {}) {
    this.#onWait = onWait;
  }

  /**
   * Counts an agent or a check as present until `leave` is called. `met` fills with the roles of
   * the others that are present meanwhile.
   */
  enter(role: Role): { met: Set<Role>; leave(hasWorked: boolean): void } {
    const entry = { role };
    for (const seen of this.#watches) seen.add(role);
    const { met, stop } = this.watch();
    this.#present.add(entry);
    const leave = (hasWorked: boolean) => {
      stop();
      this.#present.delete(entry);
      // One that never got to work held no port, and must not wake the others that wait for it.
      if (!hasWorked) return;
      this.#events.emit(role);
      this.#events.emit("any");
    };
    return { met, leave };
  }

  /** `met` holds the roles that are present now, and gains those that come before `stop`. */
  watch(): { met: Set<Role>; stop(): void } {
    const met = new Set([...this.#present].map(({ role }) => role));
    this.#watches.add(met);
    return { met, stop: () => void this.#watches.delete(met) };
  }

  /**
   * Waits until it is worth trying again: a neighbour of that role has finished, or some time has
   * passed, in which it may have closed the port. That time doubles with each `round`, from 0.
   */
  async pause(role: "agent" | "any", round: number, signal: AbortSignal): Promise<void> {
    if (![...this.#present].some((entry) => role === "any" || entry.role === role)) return;
    const over = new AbortController();
    const limitMs = Math.min(FIRST_PAUSE_MS * 2 ** round, LONGEST_PAUSE_MS);
    const timer = setTimeout(() => over.abort(), limitMs);
    try {
      await once(this.#events, role, { signal: AbortSignal.any([signal, over.signal]) });
    } catch {
      signal.throwIfAborted();
    } finally {
      clearTimeout(timer);
    }
  }

  /** Keeps further agents from starting until the returned function is called. */
  holdAgents(): () => void {
    this.#holds++;
    return () => {
      if (--this.#holds === 0) this.#events.emit("released");
    };
  }

  /** Resolves once agents may start, or `signal` aborts. */
  async agentsAllowed(signal: AbortSignal): Promise<void> {
    while (this.#holds > 0 && !signal.aborted)
      await once(this.#events, "released", { signal }).catch(() => {}); // The loop sees an abort.
  }

  reportWait(): void {
    this.#onWait();
  }
}
