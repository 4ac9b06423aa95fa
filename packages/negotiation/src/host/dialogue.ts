// What a principal and their agent have said to each other, as the principal is shown it.
import { BOUNDS } from "../bounds.ts";
import type { AgentFailure, Intent, Message, Question } from "../model.ts";
import { describeAmendment } from "../rules/wording.ts";
import { grantsOf } from "../store/briefs.ts";
import { lastInput, messagesOf, questionsOf } from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { failuresOf } from "../store/failures.ts";

/** The deal that a message or a question is about. Null if it is about the whole intent. */
export interface AboutDeal {
  deal: { id: string; with: string } | null;
}

export interface DialogueEntry extends AboutDeal, Pick<Message, "author" | "text" | "at"> {
  kind: Message["kind"] | "question";
  /** The id of the question that this entry asks or answers. */
  question: string | null;
}

/** Returns a function that adds, to a message or a question of `intent`, the deal that it names. */
export function dealNamer(db: Database, intent: string) {
  const rows = db.all<{ opportunity: string; id: string; other: string }>(
    `SELECT opportunity, s.id, i.principal AS other FROM deal_sides
     JOIN deal_sessions s USING (opportunity)
     JOIN deal_intents i ON i.id = iif(opener = intent, responder, opener)
     WHERE intent = ? ORDER BY session`,
    intent,
  );
  const latest = new Map<string | null, AboutDeal["deal"]>(
    rows.map(({ opportunity, id, other }) => [opportunity, { id, with: other }]),
  );
  return <Item extends Message | Question>(item: Item): Item & AboutDeal => ({
    ...item,
    deal: latest.get(item.opportunity) ?? null,
  });
}

/** The messages of both sides and the agent's questions, oldest first. */
export function dialogueOf(db: Database, intent: string): DialogueEntry[] {
  const named = dealNamer(db, intent);
  // An amendment is worded from its typed record, since the first release stored JSON as its text.
  const amendments = new Map(
    grantsOf(db, intent)
      .filter(({ kind }) => kind === "amendment")
      .map((grant) => [grant.seq, describeAmendment(grant)]),
  );
  const messages = messagesOf(db, intent)
    .map(named)
    .map(({ seq, author, kind, text, question, deal, at }) => ({
      author,
      kind,
      text: amendments.get(seq) ?? text,
      question,
      deal,
      at,
    }));
  const questions = questionsOf(db, intent)
    .map(named)
    .map(
      ({ id, text, deal, at }): DialogueEntry => ({
        author: "agent",
        kind: "question",
        text,
        question: id,
        deal,
        at,
      }),
    );
  // Within one millisecond, a question follows what prompted it and precedes its answer.
  const isAnswer = ({ question }: DialogueEntry) => question !== null;
  return [
    ...messages.filter((message) => !isAnswer(message)),
    ...questions,
    ...messages.filter(isAnswer),
  ].sort((one, other) => one.at - other.at);
}

/** The last few things that the agent has said since the principal last spoke. */
export function newMessages(db: Database, { id, state }: Intent): (Message & AboutDeal)[] {
  if (state === "closed") return [];
  const since = lastInput(db, id);
  const said = messagesOf(db, id).filter(({ seq }) => seq > since);
  return said.slice(-BOUNDS.inboxMessages).map(dealNamer(db, id));
}

/** The failures that still hold something up. */
export function presentFailures(
  db: Database,
  intent: Intent,
  isBargaining: boolean,
): AgentFailure[] {
  if (intent.state !== "active" || intent.revoked) return [];
  return failuresOf(db, intent.id).filter(({ role }) =>
    role === "speaker" ? isBargaining : intent.wakes > intent.wakesSeen,
  );
}
