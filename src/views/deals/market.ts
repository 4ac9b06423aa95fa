// What a principal is told about an intent's quantity and side, and about other machines.
import type { DealView, IntentView } from "@proctor/negotiation";
import { isOver } from "../../deals/standing.ts";
import { count } from "../../text/clip.ts";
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

/**
 * Says how a deal at another host may differ there. A view that stays on the screen always says so,
 * and a command only once its copy is no longer fresh.
 */
export function hostLines(deal: DealView, { staysOpen = false } = {}): string[] {
  const { venue, awaits, hostHeardAt } = deal;
  const isFresh = !staysOpen && Date.now() - (hostHeardAt ?? 0) < FRESH_MS;
  if (venue === null || (awaits !== "delivery" && (isOver(deal) || isFresh))) return [];
  const host = plain(venue);
  return [
    awaits === "delivery"
      ? `${host} has yet to record what your side last did.`
      : `This is a copy of the record at ${host}.`,
    ...(hostHeardAt === null ? [] : [`It was last heard from at ${formatUtc(hostHeardAt)}.`]),
  ];
}
