// Gives `watch` its access to deals. Messages are returned, where a command would print them.

import { DealError } from "@proctor/negotiation";
import { act } from "../../actions/deal/act.ts";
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
  // The deals are opened on first use, because an agent may watch runs but not see anyone's limits.
  const context = () => (opened ??= dealContextFor(store));
  return {
    principals: () => localPrincipals(context().host),
    sync: async () => syncWithHosts(context().host, venuesOf(store)),
    async act(principal, asked) {
      const said: string[] = [];
      try {
        const change = () => act(actorOf(context().host, { as: principal }), asked).join(" ");
        const warnings = await changeDeals(context(), change, (says) => said.push(says));
        said.push(...warnings.map((warning) => printable(warning)));
      } catch (error) {
        throw error instanceof DealError ? new UserError(error.message, { cause: error }) : error;
      }
      return said.join("\n");
    },
  };
}
