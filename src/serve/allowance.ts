import { LIMITS } from "./limits.ts";

/** A bucket of requests for each guest, which refills at a steady rate. */
export class Allowance {
  readonly #buckets = new Map<string, { left: number; at: number }>();

  /** False if that guest has none left. */
  take(guest: string): boolean {
    const now = performance.now();
    const { left, at } = this.#buckets.get(guest) ?? { left: LIMITS.guestBurst, at: now };
    const refilled = Math.min(LIMITS.guestBurst, left + ((now - at) / 1000) * LIMITS.guestRate);
    this.#buckets.set(guest, { left: refilled >= 1 ? refilled - 1 : refilled, at: now });
    return refilled >= 1;
  }
}
