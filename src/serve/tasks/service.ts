// Starts, answers and cancels tasks for A2A callers. They cannot approve anything.
import { randomBytes } from "node:crypto";
import {
  A2AError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import { decisionFor, steer } from "../../actions/steer.ts";
import { UserError } from "../../errors.ts";
import { runStatus } from "../../rules/status.ts";
import type { Journal } from "../../store/journal.ts";
import type { ServedTask } from "../../store/served.ts";
import type { Store } from "../../store/store.ts";
import { clip } from "../../text/clip.ts";
import { LIMITS } from "../limits.ts";
import type { Launcher } from "./launcher.ts";
import type { TaskReader } from "./reader.ts";
import { type PlanRequest, questionMeant, readPlanRequest, type TaskMessage } from "./requests.ts";
import { hasEnded, openQuestions, taskState } from "./snapshot.ts";
import type { TaskWatchdog } from "./watchdog.ts";

interface TaskServiceDeps {
  store: Store;
  taskReader: TaskReader;
  watchdog: TaskWatchdog;
  launcher: Launcher;
  onFault(error: unknown): void;
}

export class TaskService {
  readonly #deps: TaskServiceDeps;
  #starting = 0;

  constructor(deps: TaskServiceDeps) {
    this.#deps = deps;
  }

  /**
   * Takes a plan or an answer, and returns its task's id. A message that is sent again does nothing
   * more.
   */
  async receive(message: TaskMessage): Promise<string> {
    const { store, watchdog } = this.#deps;
    const { taskId, messageId } = message;
    if (!taskId)
      return watchdog.serialized(
        `message ${messageId}`,
        async () => store.served.startedBy(messageId)?.id ?? this.#submit(message),
      );
    await watchdog.serialized(taskId, () => this.#answer(message));
    return taskId;
  }

  cancel(id: string): Promise<void> {
    const { store, taskReader, watchdog } = this.#deps;
    return watchdog.serialized(id, async () => {
      const task = taskReader.task(id);
      const snapshot = taskReader.snapshot(task);
      if (hasEnded(snapshot))
        throw new TaskNotCancelableError(`The task has ended as ${snapshot.state}.`);
      const journal = taskReader.journal(task);
      await steer({ store }, journal, () => {
        if (!isOpen(journal)) throw new TaskNotCancelableError("The task has ended.");
        return { act: "cancel" };
      });
    });
  }

  async #submit(message: TaskMessage): Promise<string> {
    const { launcher, onFault } = this.#deps;
    let request: PlanRequest;
    try {
      request = readPlanRequest(message, launcher);
    } catch (error) {
      return this.#reject(message, error);
    }

    this.#requireRoom();
    this.#starting++;
    try {
      const run = await launcher.start(message.messageId, request).catch((error) => {
        onFault(error);
        return { rejected: this.#reject(message, error) };
      });
      return typeof run === "string"
        ? this.#record(message, run, request.dialect).id
        : run.rejected;
    } finally {
      this.#starting--;
    }
  }

  /**
   * Throws if the server is at its limits. The task is not recorded as rejected, so the same
   * message can be sent again later.
   */
  #requireRoom(): void {
    const { store, watchdog } = this.#deps;
    if (watchdog.working().length + this.#starting >= LIMITS.runs)
      throw new A2AError(
        `${LIMITS.runs} runs are under way, which is the limit; send this again when one has ended.`,
      );
    if (store.served.open().length + this.#starting >= LIMITS.openTasks)
      throw new A2AError(
        `${LIMITS.openTasks} tasks are open, which is the limit; answer or cancel some first.`,
      );
  }

  #reject(message: TaskMessage, error: unknown): string {
    if (!(error instanceof UserError)) throw error;
    const { store, taskReader } = this.#deps;
    return store.atomically(() => {
      const task = this.#record(message, null);
      taskReader.endTask(task, "rejected", `Nothing was run. ${error.message}`);
      store.served.forgetRejected(LIMITS.rejectedKept);
      return task.id;
    });
  }

  #record(
    { messageId, contextId, texts }: TaskMessage,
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
    this.#deps.store.served.add(task, {
      messageId,
      kind: "plan",
      text: clip(texts.join("\n\n"), LIMITS.quotedLength),
    });
    return task;
  }

  async #answer(message: TaskMessage): Promise<void> {
    const { store, taskReader } = this.#deps;
    const { messageId, contextId } = message;
    const task = taskReader.task(message.taskId);
    if (contextId && contextId !== task.contextId)
      throw new RequestMalformedError("The contextId is not that task's.");
    if (
      taskReader
        .history(task)
        .some((sent) => sent.kind === "answer" && sent.messageId === messageId)
    )
      return;
    const snapshot = taskReader.snapshot(task);
    if (hasEnded(snapshot))
      throw new UnsupportedOperationError(
        `The task has ended as ${snapshot.state}, and takes no more messages.`,
      );

    const journal = taskReader.journal(task);
    const text = message.texts.join("\n\n");
    await steer({ store }, journal, (state) => {
      const open = isOpen(journal) ? openQuestions(state) : [];
      if (open.length === 0)
        throw new UnsupportedOperationError(
          "No question is open. A message can only answer one, and cannot approve anything.",
        );
      const question = orMalformed(() => questionMeant(message, open));
      const steering = { act: "answer", step: question.step, question: question.id, text } as const;
      // An answer that would be refused, such as an empty one, must not enter the task's history.
      orMalformed(() => decisionFor(journal, steering));
      const asked = snapshot.questions.find(({ id }) => id === question.id) ?? question;
      store.served.addMessage(task.id, {
        messageId: `${task.id}-${question.id}`,
        kind: "question",
        text: asked.text,
      });
      store.served.addMessage(task.id, { messageId, kind: "answer", text });
      return steering;
    });
  }
}

/**
 * Whether the run's task is still open. Call it under the store's lock, as the run may just have
 * ended.
 */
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
