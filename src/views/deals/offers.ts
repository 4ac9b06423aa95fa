// Formats the competing offers for an intent as a table, with the principal's limits below them.
import type { Offer, Offers, Value } from "@proctor/negotiation";
import stringWidth from "string-width";
import { count, oneLine } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";
import type { Paint } from "../style.ts";
import { limitRows, termsByWeight } from "./comparison.ts";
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

export function offerLines(me: string, compared: Offers, paint: Paint): string[] {
  const { limits, offers } = compared;
  if (offers.length === 0) return [];
  const isScored = Object.keys(limits).length > 0;
  const all = termsByWeight(compared);
  const terms = all.slice(0, MAX_TERMS);

  const offerRow = (offer: Offer) => [
    String(offer.rank ?? "-"),
    offer.deal,
    cell(offer.with),
    offer.state,
    offer.by === me ? "yours" : "theirs",
    isScored && offer.rank !== null ? offer.score.toFixed(2) : "",
    ...terms.map((term) => termCell(offer, term, paint)),
  ];
  const heads = ["#", "deal", "with", "state", "offer", "score", ...terms.map(cell)];
  return [
    ...aligned([
      heads.map((head) => paint("dim", head)),
      ...offers.map(offerRow),
      ...limitRows(limits, terms, valueText).map(([title, cells]) => [
        "",
        title,
        "",
        "",
        "",
        "",
        ...cells.map(cell),
      ]),
    ]),
    ...(offers.some(({ outside }) => outside.length > 0)
      ? ["! marks a term that is missing or outside your limits."]
      : []),
    ...(all.length > terms.length
      ? [`\`proctor deal show ID\` has the ${count(all.length - terms.length, "other term")}.`]
      : []),
  ];
}

const cell = (text: string) => plain(oneLine(text, CELL_LENGTH));
const shown = (value: Value | undefined) => (value === undefined ? "" : valueText(value));

function termCell({ terms, outside }: Offer, term: string, paint: Paint): string {
  const text = Object.hasOwn(terms, term) ? cell(shown(terms[term])) : "-";
  return outside.includes(term) ? paint("red", `${text} !`) : text;
}

function aligned(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? "")), 0),
  );
  const padded = (text: string, column: number) =>
    text + " ".repeat((widths[column] ?? 0) - stringWidth(text));
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}
