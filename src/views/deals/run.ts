// The output of `proctor deal run`: a line for each event, and the closing summary.
import type { DealView, Inbox, IntentView, RunEvent } from "@proctor/negotiation";
import { plain } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import type { Paint } from "../style.ts";
import { indented, moveLines, quoted, withTerms } from "./format.ts";
import { noticeLines } from "./notices.ts";
import { statusText } from "./status.ts";

export interface FailedReview {
  principal: string;
  intent: string;
  cause: string;
}

interface DealRunResult {
  executor: string;
  /** The executor of each principal, by the principal's name. */
  executors: Map<string, string>;
  principals: {
    principal: string;
    deals: DealView[];
    questions: Inbox["questions"];
    messages: Inbox["messages"];
    intents: IntentView[];
  }[];
  failedReviews: FailedReview[];
}

/** Formats an event of a deal run. Returns an empty string for an event that is not shown. */
export function eventText(event: RunEvent, paint: Paint): string {
  const lines = eventLines(event, paint);
  if (event.type !== "turn") return lines.join("\n");
  const [first, ...rest] = lines;
  return [`${paint("dim", event.deal)}  ${first}`, ...indented(rest)].join("\n");
}

export function eventLines(event: RunEvent, paint: Paint): string[] {
  const withCause = (head: string, cause: string) => [head, ...indented(quoted(cause, paint))];
  if (event.type === "venue") {
    const venue = plain(event.venue);
    return event.fault === null
      ? [`${venue} can be reached again.`]
      : withCause(`${venue} cannot be reached:`, event.fault);
  }
  const who = plain(event.principal);
  if (event.type === "review")
    return event.outcome === "refused"
      ? withCause(`A review of ${who}'s ${plain(event.intent)} failed:`, event.cause)
      : [];
  switch (event.outcome) {
    case "recorded":
      return moveLines(event.principal, event.move, paint);
    case "pending": {
      const { principal, move } = event;
      if (move.action !== "accept") return moveLines(principal, move, paint);
      return [
        ...withTerms(`${paint("bold", who)} would accept`, " ", move.terms, paint),
        "  Nothing is agreed until the other machine confirms it.",
      ];
    }
    case "asked":
      return withCause(`${paint("yellow", "?")} ${who}'s agent asks:`, event.question);
    case "refused":
      return withCause(
        `${paint("red", "✗")} ${who}'s turn was refused, and not sent:`,
        event.cause,
      );
    case "stale":
      return [
        `${paint("yellow", "⊘")} ${who}'s turn was dropped: ` +
          "things changed while the agent thought.",
      ];
  }
}

export function closingText(
  { executor, executors, principals, failedReviews }: DealRunResult,
  paint: Paint,
): string {
  if (executors.size === 0)
    return "There is no mandate here yet; add one with `proctor deal add FILE`.";
  const statuses = principals.flatMap(({ principal, deals, questions, messages, intents }) => {
    const latest = new Map(deals.map((deal) => [deal.opportunity, deal]));
    const current = deals.filter(
      (deal) => deal.state !== "declined" || latest.get(deal.opportunity) === deal,
    );
    const status = statusText(principal, current, { questions, failures: [] }, intents, paint);
    const said = noticeLines({ messages, failures: [] }, paint);
    return ["", paint("bold", `For ${principal}`), ...indented([...status.split("\n"), ...said])];
  });
  const failures = failedReviews.flatMap(({ principal, intent, cause }) => [
    "",
    paint(
      "red",
      `The review of ${principal}'s ${plain(intent)} kept failing, ` +
        "so what it had to read stays held.",
    ),
    ...indented([...quoted(cause, paint), "The next `proctor deal run` tries again."]),
  ]);
  const others = new Set([...executors.values()].filter((name) => name !== executor));
  const elsewhere =
    principals.length > 0
      ? []
      : [
          `Nobody here is handed over to ${plain(executor)}; ` +
            `try --executor ${[...others].map(quote).join(" or ")}.`,
        ];
  return ["Nothing more can move now.", ...elsewhere, ...statuses, ...failures].join("\n");
}
