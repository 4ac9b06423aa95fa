// Polls the hosts on other machines, and reports when one goes down or comes back.
import type { HostLink } from "../away/link.ts";
import { messageOf } from "../errors.ts";
import type { AgentContext } from "./agent.ts";

type PollerDeps = Pick<AgentContext, "links" | "signal" | "emit">;

interface PollListener {
  /** Called when a poll has sent or received a change. */
  moved(): void;
  /** Called when a host that was down can be reached again. */
  recovered(): void;
}

export class Poller {
  readonly #deps: PollerDeps;
  readonly #listener: PollListener;
  readonly #faults = new Map<HostLink, string>();
  readonly #polling = new Set<HostLink>();
  /** The links that have been polled since the last `markAllDue`. */
  readonly #polled = new Set<HostLink>();

  constructor(deps: PollerDeps, listener: PollListener) {
    this.#deps = deps;
    this.#listener = listener;
  }

  get underWay(): number {
    return this.#polling.size;
  }

  get hasFault(): boolean {
    return this.#faults.size > 0;
  }

  /** Lets every link be polled again. */
  markAllDue(): void {
    this.#polled.clear();
  }

  due(): HostLink[] {
    return this.#deps.links.filter((link) => !this.#polling.has(link) && !this.#polled.has(link));
  }

  async poll(link: HostLink): Promise<void> {
    const { signal } = this.#deps;
    this.#polling.add(link);
    this.#polled.add(link);
    try {
      if (await link.poll(signal)) this.#listener.moved();
      this.#report(link, null);
    } catch (error) {
      if (!signal.aborted) this.#report(link, messageOf(error));
    }
    this.#polling.delete(link);
  }

  #report(link: HostLink, fault: string | null): void {
    if (fault !== (this.#faults.get(link) ?? null))
      this.#deps.emit({ type: "venue", venue: link.venue.name, fault });
    if (fault !== null) this.#faults.set(link, fault);
    else if (this.#faults.delete(link)) this.#listener.recovered();
  }
}
