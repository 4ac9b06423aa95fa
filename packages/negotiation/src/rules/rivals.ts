// A deal review sees all of an intent's offers, and a turn sees one brief. This check keeps the
// review from naming one counterpart in a brief that serves another.
import type { Topic } from "../model.ts";
import type { ReviewContext } from "../ports.ts";

const spaced = (text: string) =>
  ` ${
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join(" ") ?? ""
  } `;

/**
 * Why `text` may not replace `current` as the brief for `topic`. A name that the principal or this
 * counterpart has used passes, since a name may also be an ordinary word.
 */
export function rivalFault(
  { offers, deals, conversation, intent }: ReviewContext,
  topic: Topic,
  text: string,
  current: string,
): string | null {
  if (text === current) return null;
  const deal = deals.find(({ opportunity }) => opportunity === topic);
  const said = conversation.filter(
    ({ author, opportunity }) => author === "principal" && [null, topic].includes(opportunity),
  );
  const known = spaced(
    [current, intent, deal?.with, deal?.theirIntent, ...said.map((one) => one.text)].join(" "),
  );
  const words = spaced(text);
  const named = offers
    .flatMap((offer) => (offer.deal === deal?.id ? [] : [offer.with, offer.deal]))
    .find((name) => words.includes(spaced(name)) && !known.includes(spaced(name)));
  return named === undefined
    ? null
    : `"${named}" names another deal or counterpart; leave it out, and narrow the limits instead.`;
}
