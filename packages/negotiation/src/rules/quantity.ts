// When an intent has what it wanted, and what that means for its other deals.
import type { Deal, Intent, Side } from "../model.ts";

/** Whether an intent searches for new counterparts, and can be found by them. */
export const isLooking = ({ looking, fulfilled }: Intent) => looking && !fulfilled;

/** Why the principal may approve no further deal, or null if they may. */
export function quantityFault({ intent, commitments }: Side): string | null {
  const { fulfilled, name, quantity } = intent;
  if (!fulfilled) return null;
  const deals = commitments.map((one) => `${one.id} with ${one.with}`).join(", ");
  return (
    `The quantity of ${name} is ${quantity}, and you have approved that many, counting deal ${deals}. ` +
    "This deal waits until one of those has ended on both sides, or you raise the quantity."
  );
}

/**
 * Why an open deal waits because of the intent's other deals, or null. A done deal holds up no
 * later session, since a person opened that on purpose.
 */
export function fulfilmentHold(deal: Deal, side: Side): string | null {
  if (side.intent.looking || deal.session > 1) return quantityFault(side);
  return "Another deal of this intent is done, so it has stopped looking; resume it to go on.";
}
