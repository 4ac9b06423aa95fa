// Keeps up with the hosts on other machines, and says when one goes down or comes back.
import type { Link } from "../away/link.ts";
import { messageOf } from "../errors.ts";
import type { Agent } from "./agent.ts";

type Parts = Pick<Agent, "links" | "signal" | "emit">;

interface Listener {
  /** Something was sent or copied. */
  moved(): void;
  /** A host can be reached again. */
  recovered(): void;
}

export class Poller {
  readonly #parts: Parts;
  readonly #listener: Listener;
  readonly #faults = new Map<Link, string>();
  readonly #polling = new Set<Link>();
  /** Links that have been polled since the last `stir`. */
  readonly #quiet = new Set<Link>();

  constructor(parts: Parts, listener: Listener) {
    this.#parts = parts;
    this.#listener = listener;
  }

  get underWay(): number {
    return this.#polling.size;
  }

  get hasFault(): boolean {
    return this.#faults.size > 0;
  }

  /** Makes every link due again. */
  stir(): void {
    this.#quiet.clear();
  }

  due(): Link[] {
    return this.#parts.links.filter((link) => !this.#polling.has(link) && !this.#quiet.has(link));
  }

  async poll(link: Link): Promise<void> {
    const { signal } = this.#parts;
    this.#polling.add(link);
    this.#quiet.add(link);
    try {
      if (await link.poll(signal)) this.#listener.moved();
      this.#report(link, null);
    } catch (error) {
      if (!signal.aborted) this.#report(link, messageOf(error));
    }
    this.#polling.delete(link);
  }

  #report(link: Link, fault: string | null): void {
    if (fault !== (this.#faults.get(link) ?? null))
      this.#parts.emit({ type: "venue", venue: link.venue.name, fault });
    if (fault !== null) this.#faults.set(link, fault);
    else if (this.#faults.delete(link)) this.#listener.recovered();
  }
}
