// `proctor deal run`: has the principals' agents search and bargain until nothing can move.

import type { Host } from "@proctor/negotiation";
import { venuesOf } from "../../deals/network/memberships.ts";
import { DealRunProcess } from "../../deals/run-process.ts";
import { chooseSpeakers, type SpeakerFlags } from "../../deals/speakers/choose.ts";
import { Interrupted } from "../../errors.ts";
import type { DealContext } from "./context.ts";

type HostRunOptions = NonNullable<Parameters<Host["run"]>[0]>;

interface DealRunRequest
  extends Pick<
    HostRunOptions,
    "executor" | "jobs" | "deadlineMs" | "patienceMs" | "follow" | "onEvent"
  > {
  speakers: SpeakerFlags;
  signal: AbortSignal;
  /** Called once the models or agents have been chosen, before the first turn. */
  onReady(): void;
}

export async function runDeals(
  { store, host }: DealContext,
  { speakers, signal, onReady, ...options }: DealRunRequest,
): Promise<void> {
  const holder = new DealRunProcess(store.home);
  try {
    const { unavailable, ...chosen } = await chooseSpeakers(speakers, {
      env: process.env,
      owner: holder.owner,
      signal,
    });
    onReady();
    await host.run({
      ...chosen,
      ...options,
      venues: venuesOf(store),
      signal,
      unavailable,
      holder,
    });
    if (unavailable.aborted) throw unavailable.reason.cause;
  } finally {
    await holder.release();
  }
  if (signal.aborted) throw new Interrupted();
}
