// What a principal is told about an intent's quantity and side, and about other machines.
import type { DealView, IntentView } from "@proctor/negotiation";
import { count, few } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";
import { formatUtc } from "../../text/time.ts";

/** A copy of another host's record that is older than this is shown with its age. */
const FRESH_MS = 60_000;

export function marketLines(intent: IntentView): string[] {
  const { side, quantity, standing } = intent;
  const misplaced = (["side", "quantity"] as const).filter(
    (key) => intent[key] === null && Object.hasOwn(standing?.facts ?? {}, key),
  );
  return [
    side && `It is on the ${side} side, and meets no other intent on that side.`,
    quantity && `You can approve ${count(quantity, "deal")} for it.`,
    !intent.looking && `It ${notLookingText(intent)}`,
    ...misplaced.map(
      (key) => `Below [facts], ${key} is only a fact. To have it enforced, move it above [facts].`,
    ),
  ].flatMap((line) => line || []);
}

/** Completes a sentence about an intent that has stopped looking for counterparts. */
export function notLookingText({ fulfilled }: IntentView): string {
  return fulfilled
    ? "has stopped looking, since you have approved its whole quantity."
    : "has stopped looking, since a deal is done; `proctor deal resume` looks for more.";
}

/** Names the deals that are already approved for the same intent. Empty if there are none. */
export function alsoApprovedText({ alsoApproved, intent }: DealView): string {
  const deals = alsoApproved.map((one) => `deal ${one.id} with ${plain(one.with)}`);
  return deals.length > 0
    ? `For ${plain(intent)} you have also approved ${few(deals, 6).join(", ")}.`
    : "";
}

/** Says that an acceptance waits to be confirmed. Null if none does. */
export function confirmationText({ awaits, next, opener }: DealView): string | null {
  return awaits === "confirmation"
    ? `${plain(next ?? "")} would accept. Nothing is agreed until the machine of ${plain(opener)} ` +
        "confirms that its offer stands."
    : null;
}

/** Says how a deal at another host may differ there. Empty while this copy is up to date. */
export function hostLines({ venue, awaits, hostHeardAt, state }: DealView): string[] {
  const isOver = state === "done" || state === "declined";
  const isFresh = Date.now() - (hostHeardAt ?? 0) < FRESH_MS;
  if (venue === null || (awaits !== "delivery" && (isOver || isFresh))) return [];
  const host = plain(venue);
  return [
    awaits === "delivery"
      ? `${host} has yet to record what your side last did.`
      : `This is a copy of the record at ${host}.`,
    ...(hostHeardAt === null ? [] : [`It was last heard from at ${formatUtc(hostHeardAt)}.`]),
  ];
}
