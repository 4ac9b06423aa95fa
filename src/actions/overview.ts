import type { Host, Inbox } from "@proctor/negotiation";
import { type DealNeed, sideOf } from "../deals/side.ts";
import type { Needs } from "../queries/needs.ts";
import type { RunInList } from "../queries/run-list.ts";
import type { RunService } from "./run-service.ts";

/** The latest runs, and everything that needs the store's owner. */
export interface Overview extends Needs {
  runs: RunInList[];
  /** How many runs there are, listed or not. */
  runCount: number;
  /** The principals whose briefs are stored on this machine, which leaves out guests. */
  principals: { name: string; inbox: Inbox; needs: DealNeed[] }[];
}

/** Lists only the latest `runs` runs, if that is given. */
export function overviewOf(runService: RunService, host: Host, runs?: number): Overview {
  const local = host.principals().filter(({ away }) => !away);
  return {
    runs: runService.runs(runs),
    runCount: runService.runCount(),
    ...runService.needs(),
    principals: local.map(({ name }) => {
      const { inbox, needs } = sideOf(host.as(name));
      return { name, inbox, needs };
    }),
  };
}
