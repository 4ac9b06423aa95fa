// The context as `watch` uses it: kept open, and giving back what a command would print.

import { DealError } from "@proctor/negotiation";
import {
  changeDeals,
  type DealContext,
  dealContextFor,
  localPrincipals,
} from "../../actions/deal/context.ts";
import { syncWithHosts, venuesOf } from "../../deals/network/memberships.ts";
import { UserError } from "../../errors.ts";
import type { Store } from "../../store/store.ts";
import { printable } from "../../text/printable.ts";
import type { DealService } from "../../views/watch/deals/screen.ts";
import { actorOf } from "./context.ts";

export function dealServiceFor(store: Store): DealService {
  let opened: DealContext | undefined;
  // Opened on first use: an agent may look at runs, but not at anyone's limits.
  const context = () => (opened ??= dealContextFor(store));
  return {
    principals: () => localPrincipals(context().host),
    sync: async () => syncWithHosts(context().host, venuesOf(store)),
    async act(principal, work) {
      const said: string[] = [];
      try {
        const change = () => work(actorOf(context().host, { as: principal }));
        const warnings = await changeDeals(context(), change, (says) => said.push(says));
        said.push(...warnings.map((warning) => printable(warning)));
      } catch (error) {
        throw error instanceof DealError ? new UserError(error.message, { cause: error }) : error;
      }
      return said.join("\n");
    },
  };
}
