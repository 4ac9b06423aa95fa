// Formats what an agent has said to its principal, and why an agent could not work.
import type { DialogueEntry, Inbox } from "@proctor/negotiation";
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

/** The commands that do what a message cannot, for one deal or, with no id, for an intent. */
export function typedChangeLines(me: string, about: { deal?: string; intent?: string }): string[] {
  const { deal, intent } = about;
  const scope = deal ? ["--deal", deal] : intent ? ["--intent", quote(plain(intent))] : [];
  return [
    `To change a limit: ${commandLine(me, "tell", "--limit", "TERM.max=VALUE", ...scope)}`,
    `To withdraw: ${commandLine(me, "reject", deal ?? "ID")}`,
  ];
}
