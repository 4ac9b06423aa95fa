// Formats a principal's intents, briefs and conversation for the terminal.
import type { Brief, IntentView } from "@proctor/negotiation";
import type { AddedMandate } from "../../deals/mandate-file.ts";
import { limitLines } from "../../deals/warnings.ts";
import { plain } from "../../text/printable.ts";
import type { Paint } from "../style.ts";
import { indented, quoted, valueText } from "./format.ts";
import { marketLines } from "./market.ts";
import { dealName, speakerOf } from "./notices.ts";

export function addedText({ principal, intent, replaced }: AddedMandate): string {
  const limits = limitLines(intent.standing?.limits ?? {});
  const unlimited =
    limits.length === 0 && intent.policy === "mandate"
      ? ["It has no limits, so no term is checked."]
      : [];
  const head =
    `${replaced ? "Replaced" : "Added"} ${plain(intent.name)} for ${principal}, ` +
    `in ${intent.networks.join(", ")}.`;
  return [
    head,
    ...indented([
      ...limits,
      ...unlimited,
      ...marketLines(intent),
      ...intent.warnings.map((warning) => `Warning: ${plain(warning)}`),
      ...(intent.state === "paused" ? ["It is still paused."] : []),
    ]),
  ].join("\n");
}

export function briefLines(brief: Brief | null, paint: Paint): string[] {
  if (!brief) return ["There is no brief yet."];
  const title = brief.opportunity === null ? "Your standing brief" : "Your brief for this deal";
  const writer = brief.source === "principal" ? "you" : "your agent";
  const lacking = brief.needs.filter((name) => !Object.hasOwn(brief.facts, name));
  const details = [
    ...quoted(brief.text, paint),
    ...limitLines(brief.limits).map((line) => `limit  ${line}`),
    ...Object.entries(brief.facts).map(
      ([name, value]) => `fact   ${plain(name)}: ${valueText(value)}`,
    ),
    ...lacking.map((name) => `needs  ${plain(name)}`),
    brief.may === "agree" ? "Your agent may agree." : "Your agent may only discuss.",
  ];
  return [`${paint("bold", title)} (private, written by ${writer})`, ...indented(details)];
}

export function intentText(intent: IntentView, paint: Paint): string {
  const state = intent.revoked ? `${intent.state}, authority revoked` : intent.state;
  const states = new Map(intent.questions.map(({ id, state }) => [id, ` (${id}, ${state})`]));
  const dialogue = intent.dialogue.flatMap((entry) => [
    speakerOf(entry) +
      (entry.deal ? `, about ${dealName(entry.deal)}` : "") +
      (entry.kind === "question" ? states.get(entry.question ?? "") : ""),
    ...indented(quoted(entry.text, paint)),
  ]);
  return [
    `${paint("bold", plain(intent.name))}: ${state}, ${intent.policy} policy, ` +
      `public in ${intent.networks.join(", ")}`,
    ...indented([...quoted(intent.text, paint), ...marketLines(intent)]),
    "",
    ...briefLines(intent.standing, paint),
    "",
    paint("bold", "Conversation"),
    ...indented(dialogue),
  ].join("\n");
}
