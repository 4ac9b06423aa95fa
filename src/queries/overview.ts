import type { Host, Inbox } from "@proctor/negotiation";
import type { Waiting } from "./inbox.ts";
import type { Lookout } from "./lookout.ts";
import type { RunSummary } from "./run.ts";

/** Every run, and everything that waits for the store's owner. */
export interface Overview {
  runs: RunSummary[];
  waiting: Waiting[];
  /** Those whose briefs are kept here. Guests are not among them. */
  principals: { name: string; inbox: Inbox }[];
}

export function overviewOf(lookout: Lookout, host: Host): Overview {
  const local = host.principals().filter(({ away }) => !away);
  return {
    runs: lookout.runs(),
    waiting: lookout.waiting(),
    principals: local.map(({ name }) => ({ name, inbox: host.as(name).inbox() })),
  };
}
