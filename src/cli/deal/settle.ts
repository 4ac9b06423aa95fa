// The commands that settle one deal: approve, reject, reopen and done.
import { DealError } from "@proctor/negotiation";
import { plain } from "../../text/printable.ts";
import { commandLine } from "../../views/deals/format.ts";
import { alsoApprovedText } from "../../views/deals/market.ts";
import { approvalText, termWarnings } from "../../views/deals/status.ts";
import { changeAs, type DealFlags, dealId, settleAs } from "./context.ts";

export function approveCommand(
  typed: string,
  flags: DealFlags & { terms?: string },
): Promise<number> {
  return settleAs(flags, (me) => {
    const before = me.deal(dealId(me, typed));
    if (
      flags.terms === undefined &&
      before.state === "agreed" &&
      !before.blockedBy &&
      !before.approvedBy.includes(me.name)
    )
      throw new DealError(
        "refused",
        `Nothing is approved until you name these terms.\n${approvalText(me.name, before)}`,
      );
    const hash = flags.terms?.trim().toLowerCase() ?? before.termsHash ?? "";
    me.approve(before.id, hash);
    const deal = me.deal(before.id);
    const said =
      deal.state === "agreed"
        ? `You have approved deal ${deal.id}. It now waits for ${plain(deal.with)}.`
        : `Deal ${deal.id} is approved by both of you.`;
    const next =
      deal.state === "approved" &&
      `Once it is carried out: ${commandLine(me.name, "done", deal.id)}`;
    return [said, ...termWarnings(deal), alsoApprovedText(deal), next].filter(Boolean).join("\n");
  });
}

export function rejectCommand(typed: string, flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const id = dealId(me, typed);
    me.reject(id);
    return `Deal ${id} has ended. To bargain again: ${commandLine(me.name, "reopen", id)}`;
  });
}

export function reopenCommand(typed: string, flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const deal = me.deal(me.reopen(dealId(me, typed)));
    return `Deal ${deal.id} is session ${deal.session} with ${plain(deal.with)}.\nNext: proctor deal run`;
  });
}

export function doneCommand(typed: string, flags: DealFlags): Promise<number> {
  return settleAs(flags, (me) => {
    const id = dealId(me, typed);
    me.done(id);
    return `Deal ${id} is done.`;
  });
}
