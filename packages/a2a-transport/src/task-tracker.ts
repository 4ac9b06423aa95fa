import { type StreamResponse, TaskState } from "@a2a-js/sdk";
import { violation } from "./errors.ts";

const TERMINAL = new Set<TaskState | undefined>([
  TaskState.TASK_STATE_COMPLETED,
  TaskState.TASK_STATE_FAILED,
  TaskState.TASK_STATE_CANCELED,
  TaskState.TASK_STATE_REJECTED,
]);

/** Tracks one task through a call's events, and refuses events that cannot belong to it. */
export class TaskTracker {
  taskId: string | undefined;
  /** Whether the last event has been seen, so that no other may follow. */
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
    // A message ends the call only if it is the first event, sent instead of a task.
    if (payload.$case === "message") this.finished = !this.started;
    else if (payload.$case !== "artifactUpdate") {
      this.#state = payload.value.status?.state;
      this.finished = TERMINAL.has(this.#state);
    }
    this.started = true;
  }

  /** Called at the stream's end. Throws unless the task has ended or is waiting for the caller. */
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
