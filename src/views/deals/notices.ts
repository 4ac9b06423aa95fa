// Formats what an agent has said to its principal, and why an agent could not work.
import type { About, DialogueEntry, Inbox, Limit, Limits, Value } from "@proctor/negotiation";
import type { LimitPart } from "../../deals/limit-parts.ts";
import { failureText, RETRY_ADVICE } from "../../deals/standing.ts";
import { plain } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import type { Paint } from "../style.ts";
import { commandLine, indented, quoted } from "./format.ts";

export type Notices = Pick<Inbox, "messages" | "failures">;

export const dealName = (deal: NonNullable<DialogueEntry["deal"]>) =>
  `deal ${deal.id} with ${plain(deal.with)}`;

export const speakerOf = ({ author, kind }: DialogueEntry) =>
  author === "principal" ? "You" : kind === "question" ? "Your agent asked" : "Your agent";

export function noticeLines({ messages, failures }: Notices, paint: Paint): string[] {
  return [
    ...failures.flatMap((failure) => [
      paint("red", failureText(failure)),
      ...indented([...quoted(failure.cause, paint), RETRY_ADVICE]),
    ]),
    ...messages.flatMap(({ deal, intent, text }) => [
      `Your agent says, about ${deal ? dealName(deal) : plain(intent)}`,
      ...indented(quoted(text, paint)),
    ]),
  ];
}

/**
 * The commands that do what a message cannot, for one deal or, with no id, for an intent. `limits`
 * is null for an introduction, which has none.
 */
export function typedChangeLines(me: string, about: About, limits: Limits | null): string[] {
  const { deal, intent } = about;
  const scope = deal ? ["--deal", deal] : intent ? ["--intent", quote(plain(intent))] : [];
  const tell = (limit: string) => commandLine(me, "tell", "--limit", limit, ...scope);
  const withdraw = `To withdraw: ${commandLine(me, "reject", deal ?? "ID")}`;
  if (!limits) return [withdraw];
  const [first] = Object.entries(limits);
  if (!first) return [`To set a limit (min, max or oneOf): ${tell("TERM.PART=VALUE")}`, withdraw];
  const [term, limit] = first;
  const example = `${quote(plain(`${term}.${bindingPart(limit)}`))}=VALUE`;
  return [`To change a limit: ${tell(example)}`, withdraw];
}

/** The part of a limit at which an agent stops conceding. */
function bindingPart({ min, max, oneOf, ideal }: Limit): LimitPart {
  if (oneOf) return "oneOf";
  if (min === undefined || max === undefined) return min === undefined ? "max" : "min";
  const place = (value: Value) => (typeof value === "string" ? Date.parse(value) : Number(value));
  return ideal !== undefined && 2 * place(ideal) > place(min) + place(max) ? "min" : "max";
}
