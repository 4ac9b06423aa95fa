// The desk as `watch` uses it: kept open, and giving back what a command would print.
import { DealError } from "@proctor/negotiation";
import { syncWithHosts, venuesOf } from "../../deals/network/memberships.ts";
import { UserError } from "../../errors.ts";
import type { Store } from "../../store/store.ts";
import type { DealService } from "../../views/watch/deals/screen.ts";
import { actorOf, type Desk, deskAt, localPrincipals, perform } from "./desk.ts";

export function deskForWatch(store: Store): DealService {
  let opened: Desk | undefined;
  // Opened on first use: an agent may look at runs, but not at anyone's limits.
  const desk = () => (opened ??= deskAt(store));
  return {
    principals: () => localPrincipals(desk().host),
    sync: async () => syncWithHosts(desk().host, venuesOf(store)),
    async act(principal, work) {
      const said: string[] = [];
      const say = (words: string) => void said.push(words);
      try {
        await perform(desk(), ({ host }) => work(actorOf(host, { as: principal })), {
          log: say,
          error: say,
        });
      } catch (error) {
        throw error instanceof DealError ? new UserError(error.message) : error;
      }
      return said.join("\n");
    },
  };
}
