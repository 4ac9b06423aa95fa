// What a caller can do to a task: start it, answer it or cancel it. Approving is not among them.
import { randomBytes } from "node:crypto";
import {
  A2AError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import { steer } from "../../actions/steer.ts";
import { stepNamed } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { runStatus } from "../../rules/status.ts";
import * as decisions from "../../rules/steering/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import type { ServedTask } from "../../store/served.ts";
import type { Store } from "../../store/store.ts";
import { clip } from "../../text/clip.ts";
import { LIMITS } from "../limits.ts";
import type { Board } from "./board.ts";
import type { Keeper } from "./keeper.ts";
import type { Launcher } from "./launcher.ts";
import { type Letter, type Order, questionMeant, readOrder } from "./orders.ts";
import { hasEnded, openQuestions, taskState } from "./standing.ts";

interface Parts {
  store: Store;
  board: Board;
  keeper: Keeper;
  launcher: Launcher;
  onFault(error: unknown): void;
}

export class Desk {
  readonly #parts: Parts;
  #starting = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Takes a plan or an answer, and returns its task's id. A message that is sent again does nothing more. */
  async receive(letter: Letter): Promise<string> {
    const { store, keeper } = this.#parts;
    const { taskId, messageId } = letter;
    if (!taskId)
      return keeper.inTurn(
        `message ${messageId}`,
        async () => store.served.startedBy(messageId)?.id ?? this.#submit(letter),
      );
    await keeper.inTurn(taskId, () => this.#answer(letter));
    return taskId;
  }

  cancel(id: string): Promise<void> {
    const { store, board, keeper } = this.#parts;
    return keeper.inTurn(id, async () => {
      const task = board.task(id);
      const standing = board.standing(task);
      if (hasEnded(standing))
        throw new TaskNotCancelableError(`The task has ended as ${standing.state}.`);
      const journal = board.journal(task);
      await steer(store, journal, (state) => {
        if (!isOpen(journal)) throw new TaskNotCancelableError("The task has ended.");
        return decisions.cancelAll(state);
      });
    });
  }

  async #submit(letter: Letter): Promise<string> {
    const { launcher, onFault } = this.#parts;
    let order: Order;
    try {
      order = readOrder(letter, launcher);
    } catch (error) {
      return this.#reject(letter, error);
    }

    this.#requireRoom();
    this.#starting++;
    try {
      const run = await launcher.start(letter.messageId, order).catch((error) => {
        onFault(error);
        return { rejected: this.#reject(letter, error) };
      });
      return typeof run === "string" ? this.#record(letter, run, order.dialect).id : run.rejected;
    } finally {
      this.#starting--;
    }
  }

  /** An error and not a rejection, so that the same message can be sent again. */
  #requireRoom(): void {
    const { store, keeper } = this.#parts;
    if (keeper.working().length + this.#starting >= LIMITS.runs)
      throw new A2AError(
        `${LIMITS.runs} runs are under way, which is the limit; send this again when one has ended.`,
      );
    if (store.served.open().length + this.#starting >= LIMITS.openTasks)
      throw new A2AError(
        `${LIMITS.openTasks} tasks are open, which is the limit; answer or cancel some first.`,
      );
  }

  #reject(letter: Letter, error: unknown): string {
    if (!(error instanceof UserError)) throw error;
    const { store, board } = this.#parts;
    return store.atomically(() => {
      const task = this.#record(letter, null);
      board.giveUp(task, "rejected", `Nothing was run. ${error.message}`);
      store.served.forgetRejected(LIMITS.rejectedKept);
      return task.id;
    });
  }

  #record(
    { messageId, contextId, texts }: Letter,
    run: string | null,
    dialect: string | null = null,
  ): ServedTask {
    const id = run ?? randomBytes(6).toString("hex");
    const task = {
      id,
      contextId: contextId || id,
      run,
      dialect,
      updatedAt: Date.now(),
      endedAs: null,
    };
    this.#parts.store.served.add(task, {
      messageId,
      kind: "plan",
      text: clip(texts.join("\n\n"), LIMITS.quotedLength),
    });
    return task;
  }

  async #answer(letter: Letter): Promise<void> {
    const { store, board } = this.#parts;
    const { messageId, contextId } = letter;
    const task = board.task(letter.taskId);
    if (contextId && contextId !== task.contextId)
      throw new RequestMalformedError("The contextId is not that task's.");
    if (board.history(task).some((sent) => sent.kind === "answer" && sent.messageId === messageId))
      return;
    const standing = board.standing(task);
    if (hasEnded(standing))
      throw new UnsupportedOperationError(
        `The task has ended as ${standing.state}, and takes no more messages.`,
      );

    const journal = board.journal(task);
    const text = letter.texts.join("\n\n");
    await steer(store, journal, (state) => {
      const open = isOpen(journal) ? openQuestions(state) : [];
      if (open.length === 0)
        throw new UnsupportedOperationError(
          "No question is open. A message can only answer one, and cannot approve anything.",
        );
      const question = orMalformed(() => questionMeant(letter, open));
      const decision = orMalformed(() =>
        decisions.answer(state, stepNamed(journal, question.step), text, question.id),
      );
      const asked = standing.questions.find(({ id }) => id === question.id) ?? question;
      store.served.addMessage(task.id, {
        messageId: `${task.id}-${question.id}`,
        kind: "question",
        text: asked.text,
      });
      store.served.addMessage(task.id, { messageId, kind: "answer", text });
      return decision;
    });
  }
}

/** For use under the store's lock, since the run may have ended after the last look. */
function isOpen(journal: Journal): boolean {
  const current = taskState(journal.state, runStatus(journal.state, journal.isLive()));
  return current === "working" || current === "input-required";
}

function orMalformed<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UserError ? new RequestMalformedError(error.message) : error;
  }
}
