// Stores the tasks of `proctor serve`: the messages that each was sent, and the result that it
// reported.
import type { Database } from "./database.ts";

export interface ServedTask {
  id: string;
  contextId: string;
  /**
   * The id of the task's run. Null for a plan that was rejected, and once the run has been pruned.
   */
  run: string | null;
  dialect: string | null;
  /** When the task was last sent a message, or when it ended. */
  updatedAt: number;
  endedAs: "completed" | "failed" | "canceled" | "rejected" | null;
}

export interface ServedMessage {
  messageId: string;
  kind: "plan" | "question" | "answer";
  text: string;
}

const TASKS = `SELECT id, context_id AS contextId, run_id AS run, dialect, updated_at AS updatedAt, ended_as AS endedAs
  FROM served_tasks`;

export class ServedTasks {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get(id: string): ServedTask | undefined {
    return this.#db.get(`${TASKS} WHERE id = ?`, id);
  }

  startedBy(messageId: string): ServedTask | undefined {
    return this.#db.get(`${TASKS} WHERE message_id = ?`, messageId);
  }

  all(): ServedTask[] {
    return this.#db.all(TASKS);
  }

  /** The tasks that have not ended, least recently updated first. */
  open(): ServedTask[] {
    return this.#db.all(`${TASKS} WHERE ended_as IS NULL ORDER BY updated_at`);
  }

  /** Whether a task that has not ended is waiting on `run`. */
  isOpen(run: string): boolean {
    return this.#db.get(`${TASKS} WHERE ended_as IS NULL AND run_id = ?`, run) !== undefined;
  }

  /** The number of the latest fact of a task's run. */
  latestFact({ run }: ServedTask): number | undefined {
    return this.#db.get<{ seq: number }>("SELECT max(seq) AS seq FROM facts WHERE run_id = ?", run)
      ?.seq;
  }

  add({ id, contextId, run, dialect, updatedAt }: ServedTask, plan: ServedMessage): void {
    this.#db.write(() => {
      this.#db.run(
        "INSERT INTO served_tasks (id, message_id, context_id, run_id, dialect, updated_at) VALUES (?, ?, ?, ?, ?, ?)",
        ...[id, plan.messageId, contextId, run, dialect, updatedAt],
      );
      this.addMessage(id, plan);
    });
  }

  addMessage(task: string, { messageId, kind, text }: ServedMessage): void {
    this.#db.run(
      "INSERT INTO served_messages (task_id, message_id, kind, text) VALUES (?, ?, ?, ?)",
      ...[task, messageId, kind, text],
    );
    this.#db.run("UPDATE served_tasks SET updated_at = ? WHERE id = ?", Date.now(), task);
  }

  /** A task's messages, oldest first. */
  messages(task: string): ServedMessage[] {
    return this.#db.all(
      "SELECT message_id AS messageId, kind, text FROM served_messages WHERE task_id = ? ORDER BY seq",
      task,
    );
  }

  /**
   * Points a task at another run. A run that died before it had a branch starts again under a new
   * id.
   */
  moveTo(task: string, run: string): void {
    this.#db.run("UPDATE served_tasks SET run_id = ? WHERE id = ?", run, task);
  }

  /** Records how a task ended, unless an end is already recorded. */
  end(task: string, as: NonNullable<ServedTask["endedAs"]>, ending: { at: number }): void {
    this.#db.run(
      "UPDATE served_tasks SET ended_as = ?, ending = ?, updated_at = ? WHERE id = ? AND ended_as IS NULL",
      ...[as, JSON.stringify(ending), ending.at, task],
    );
  }

  ending<Ending>(task: string): Ending | undefined {
    const json = this.#db.get<{ ending: string | null }>(
      "SELECT ending FROM served_tasks WHERE id = ?",
      task,
    )?.ending;
    return json ? JSON.parse(json) : undefined;
  }

  forgetRejected(keep: number): void {
    this.#db.run(
      `DELETE FROM served_tasks WHERE id IN
         (SELECT id FROM served_tasks WHERE ended_as = 'rejected' ORDER BY updated_at DESC LIMIT -1 OFFSET ?)`,
      keep,
    );
  }
}
