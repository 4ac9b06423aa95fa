// The commands that settle one deal: approve, reject, reopen and done.
import { DealError } from "@proctor/negotiation";
import { act } from "../../actions/deal/act.ts";
import { standingOf } from "../../deals/standing.ts";
import { plain } from "../../text/printable.ts";
import { commandLine } from "../../views/deals/format.ts";
import { approvalText, commandLines } from "../../views/deals/status.ts";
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
    const said = act(me, { act: "approve", deal: before.id, hash });
    const deal = me.deal(before.id);
    const { next } = standingOf(me.name, deal, me.inbox());
    return [...said, ...commandLines(me.name, deal, next)].join("\n");
  });
}

export function rejectCommand(typed: string, flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const id = dealId(me, typed);
    const said = act(me, { act: "reject", deal: id });
    return [...said, `To bargain again: ${commandLine(me.name, "reopen", id)}`].join(" ");
  });
}

export function reopenCommand(typed: string, flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const deal = me.deal(me.reopen(dealId(me, typed)));
    return `Deal ${deal.id} is session ${deal.session} with ${plain(deal.with)}.\nNext: proctor deal run`;
  });
}

export function doneCommand(typed: string, flags: DealFlags): Promise<number> {
  return settleAs(flags, (me) => act(me, { act: "done", deal: dealId(me, typed) }).join("\n"));
}
