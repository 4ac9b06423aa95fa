import { type StreamResponse, TaskState } from "@a2a-js/sdk";
import { violation } from "./errors.ts";

const TERMINAL = new Set<TaskState | undefined>([
  TaskState.TASK_STATE_COMPLETED,
  TaskState.TASK_STATE_FAILED,
  TaskState.TASK_STATE_CANCELED,
  TaskState.TASK_STATE_REJECTED,
]);

/** Follows one task through a call's results, and refuses those that cannot belong to it. */
export class Progress {
  taskId: string | undefined;
  /** No event may follow. */
  finished = false;
  started = false;
  #state: TaskState | undefined;

  constructor(taskId: string | undefined) {
    this.taskId = taskId || undefined;
  }

  accept({ payload }: StreamResponse): void {
    if (this.finished) throw violation("sent an event after the last one");
    if (!payload) throw violation("sent an unknown kind of event");
    const taskId = payload.$case === "task" ? payload.value.id : payload.value.taskId;
    if (taskId) this.taskId ??= taskId;
    if (taskId && taskId !== this.taskId) throw violation("answered about another task");
    // A message is the whole answer only in place of a task.
    if (payload.$case === "message") this.finished = !this.started;
    else if (payload.$case !== "artifactUpdate") {
      this.#state = payload.value.status?.state;
      this.finished = TERMINAL.has(this.#state);
    }
    this.started = true;
  }

  /** Refuses the stream's end unless the task is over or waits for the caller. */
  end(): void {
    const waits =
      this.#state === TaskState.TASK_STATE_INPUT_REQUIRED ||
      this.#state === TaskState.TASK_STATE_AUTH_REQUIRED;
    if (this.finished || waits) return;
    throw violation(
      this.started
        ? "closed the stream while the task was working"
        : "closed the stream with no event",
    );
  }
}
