import type { Host, Inbox } from "@proctor/negotiation";
import type { Waiting } from "../queries/inbox.ts";
import type { RunSummary } from "../queries/run.ts";
import type { RunService } from "./run-service.ts";

/** Every run, and everything that waits for the store's owner. */
export interface Overview {
  runs: RunSummary[];
  waiting: Waiting[];
  /** The principals whose briefs are stored on this machine, which leaves out guests. */
  principals: { name: string; inbox: Inbox }[];
}

export function overviewOf(runService: RunService, host: Host): Overview {
  const local = host.principals().filter(({ away }) => !away);
  return {
    runs: runService.runs(),
    waiting: runService.waiting(),
    principals: local.map(({ name }) => ({ name, inbox: host.as(name).inbox() })),
  };
}
