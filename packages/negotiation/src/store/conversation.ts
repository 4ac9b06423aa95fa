// What a principal and their agent have said to each other.
import { randomBytes } from "node:crypto";
import type { Message, Question } from "../model.ts";
import type { Database } from "./database.ts";

export function messagesOf(db: Database, intent: string): Message[] {
  const sql = `SELECT seq, opportunity, author, kind, text, question, at FROM deal_messages
     WHERE intent = ? ORDER BY seq`;
  return db.all(sql, intent);
}

export function addMessage(
  db: Database,
  intent: string,
  message: Omit<Message, "seq" | "at">,
): number {
  const { opportunity, author, kind, text, question } = message;
  return db.run(
    `INSERT INTO deal_messages (intent, opportunity, author, kind, text, question, at)
     VALUES (?, ?, ?, ?, ?, ?, ?)`,
    ...[intent, opportunity, author, kind, text, question, Date.now()],
  );
}

const LAST_INPUT =
  "SELECT max(seq) AS seq FROM deal_messages WHERE intent = ? AND author = 'principal'";

export function lastInput(db: Database, intent: string): number {
  return db.get<{ seq: number | null }>(LAST_INPUT, intent)?.seq ?? 0;
}

/**
 * The sequence number of the principal's latest message on exactly this topic: one opportunity or,
 * given null, the whole intent. 0 if there is none.
 */
export function lastInputAbout(db: Database, intent: string, topic: string | null): number {
  return (
    db.get<{ seq: number | null }>(`${LAST_INPUT} AND opportunity IS ?`, intent, topic)?.seq ?? 0
  );
}

/**
 * The sequence number of the principal's latest message about the whole intent or this opportunity.
 */
export function lastInputOn(db: Database, intent: string, opportunity: string | null): number {
  return Math.max(lastInputAbout(db, intent, null), lastInputAbout(db, intent, opportunity));
}

export function questionsOf(db: Database, intent: string): Question[] {
  const sql = `SELECT id, opportunity, batch, source, text, fact, yes_or_no AS yesOrNo, state, answer, at
    FROM deal_questions WHERE intent = ? ORDER BY rowid`;
  return db.all<Question>(sql, intent).map((row) => ({ ...row, yesOrNo: Boolean(row.yesOrNo) }));
}

export function openQuestionOn(db: Database, intent: string, opportunity: string): string | null {
  const sql =
    "SELECT text FROM deal_questions WHERE intent = ? AND opportunity = ? AND state = 'open'";
  return db.get<{ text: string }>(sql, intent, opportunity)?.text ?? null;
}

export function addBatch(
  db: Database,
  intent: string,
  questions: Pick<Question, "opportunity" | "source" | "text" | "fact" | "yesOrNo">[],
): void {
  const sql = "SELECT max(batch) AS last FROM deal_questions WHERE intent = ?";
  const batch = (db.get<{ last: number | null }>(sql, intent)?.last ?? 0) + 1;
  for (const { opportunity, source, text, fact, yesOrNo } of questions) {
    db.run(
      `INSERT INTO deal_questions (id, intent, opportunity, batch, source, text, fact, yes_or_no, at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[
        `q${randomBytes(5).toString("hex")}`,
        intent,
        opportunity,
        batch,
        source,
        text,
        fact,
        +yesOrNo,
        Date.now(),
      ],
    );
  }
}

export function answerQuestion(db: Database, id: string, answer: string): void {
  db.run("UPDATE deal_questions SET state = 'answered', answer = ? WHERE id = ?", answer, id);
}

export function retireQuestion(db: Database, intent: string, id: string): void {
  db.run(
    "UPDATE deal_questions SET state = 'retired' WHERE intent = ? AND id = ? AND state = 'open'",
    intent,
    id,
  );
}

/**
 * Withdraws the open questions about one opportunity or, given null, all the intent's open
 * questions.
 */
export function retireQuestions(db: Database, intent: string, opportunity: string | null): void {
  db.run(
    `UPDATE deal_questions SET state = 'retired'
     WHERE intent = ? AND state = 'open' AND opportunity IS coalesce(?, opportunity)`,
    ...[intent, opportunity],
  );
}
