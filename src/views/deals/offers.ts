// Formats the competing offers for an intent as a table, with the principal's limits below them.
import type { Limit, Offer, Offers, Value } from "@proctor/negotiation";
import stringWidth from "string-width";
import { count, oneLine } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";
import type { Paint } from "../style.ts";
import { valueText } from "./format.ts";

const MAX_TERMS = 8;
const CELL_LENGTH = 30;

export function offersText(me: string, offers: Offers, paint: Paint): string {
  const { intent, quantity } = offers;
  const room = quantity === null ? "" : `; you can approve ${count(quantity, "deal")} in all`;
  if (offers.offers.length === 0) return `${plain(intent)} has no offers.`;
  const title = `${paint("bold", `Offers for ${plain(intent)}`)}, the best first${room}`;
  return [title, ...offerLines(me, offers, paint)].join("\n");
}

export function offerLines(me: string, { limits, offers }: Offers, paint: Paint): string[] {
  if (offers.length === 0) return [];
  const limited = Object.entries(limits).sort(([, a], [, b]) => (b.weight ?? 1) - (a.weight ?? 1));
  const all = new Set([
    ...limited.map(([term]) => term),
    ...offers.flatMap(({ terms }) => Object.keys(terms)),
  ]);
  const terms = [...all].slice(0, MAX_TERMS);

  const offerRow = (offer: Offer) => [
    String(offer.rank ?? "-"),
    offer.deal,
    cell(offer.with),
    offer.state,
    offer.by === me ? "yours" : "theirs",
    limited.length > 0 && offer.rank !== null ? offer.score.toFixed(2) : "",
    ...terms.map((term) => termCell(offer, term, paint)),
  ];
  const limitRow = (title: string, text: (limit: Limit) => string) => {
    const cells = limited.slice(0, MAX_TERMS).map(([, limit]) => cell(text(limit)));
    return cells.some(Boolean) ? [["", title, "", "", "", "", ...cells]] : [];
  };
  const heads = ["#", "deal", "with", "state", "offer", "score", ...terms.map(cell)];
  return [
    ...aligned([
      heads.map((head) => paint("dim", head)),
      ...offers.map(offerRow),
      ...limitRow("your limit", rangeText),
      ...limitRow("your ideal", ({ ideal }) => shown(ideal)),
      ...limitRow("your weight", ({ weight }) => shown(weight)),
    ]),
    ...(offers.some(({ outside }) => outside.length > 0)
      ? ["! marks a term that is missing or outside your limits."]
      : []),
    ...(all.size > terms.length
      ? [`\`proctor deal show ID\` has the ${count(all.size - terms.length, "other term")}.`]
      : []),
  ];
}

const cell = (text: string) => plain(oneLine(text, CELL_LENGTH));
const shown = (value: Value | undefined) => (value === undefined ? "" : valueText(value));

function termCell({ terms, outside }: Offer, term: string, paint: Paint): string {
  const text = Object.hasOwn(terms, term) ? cell(shown(terms[term])) : "-";
  return outside.includes(term) ? paint("red", `${text} !`) : text;
}

function rangeText({ min, max, oneOf }: Limit): string {
  if (oneOf) return oneOf.map(valueText).join(" or ");
  if (min === undefined) return `≤ ${max}`;
  return max === undefined ? `≥ ${min}` : `${min} to ${max}`;
}

function aligned(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? "")), 0),
  );
  const padded = (text: string, column: number) =>
    text + " ".repeat((widths[column] ?? 0) - stringWidth(text));
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}
