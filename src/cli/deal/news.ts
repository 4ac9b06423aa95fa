import type { Host, Venue } from "@proctor/negotiation";
import { syncWithHosts } from "../../deals/network/memberships.ts";
import { printable } from "../../text/printable.ts";

export type Output = Record<"log" | "error", (words: string) => void>;

/** A host that is down is named, with `consequence`, and the result is false. */
export async function exchangeAndWarn(
  host: Host,
  venues: Venue[],
  consequence: string,
  output: Output = console,
): Promise<boolean> {
  const faults = await syncWithHosts(host, venues);
  for (const fault of faults) output.error(printable(`${fault}\n${consequence}`));
  return faults.length === 0;
}
