import {
  type Artifact,
  type Part,
  type StreamResponse,
  type Task,
  TaskState,
  type TaskStatus,
} from "@a2a-js/sdk";
import type { Decoded } from "@proctor/a2a-transport";
import { badAnswer } from "./failures.ts";
import { LIMITS, megabytes } from "./limits.ts";

const TERMINAL = [
  TaskState.TASK_STATE_COMPLETED,
  TaskState.TASK_STATE_FAILED,
  TaskState.TASK_STATE_CANCELED,
  TaskState.TASK_STATE_REJECTED,
];
const WAITING = [TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED];

export type TaskOutput = Pick<Artifact, "name" | "parts">;

/** The current state of an A2A task, built up from the events received so far. */
export class RemoteTask {
  id: string | null = null;
  state = TaskState.TASK_STATE_UNSPECIFIED;
  /** The parts of the last status's message. */
  statusParts: Part[] = [];
  readonly #artifacts = new Map<string, TaskOutput & { bytes: number }>();
  #bytes = 0;
  #statusKey = "";

  /** The task that one reply holds in full. */
  static from({ value, raw }: Decoded<Task>): RemoteTask {
    const task = new RemoteTask();
    task.apply({ payload: { $case: "task", value } }, raw().length);
    return task;
  }

  get terminal(): boolean {
    return TERMINAL.includes(this.state);
  }

  /** Whether the task has ended, or is waiting for input or authentication. */
  get settled(): boolean {
    return this.terminal || WAITING.includes(this.state);
  }

  get artifacts(): TaskOutput[] {
    return [...this.#artifacts.values()];
  }

  /** Applies an event of `bytes` bytes to the task, and returns what kind of change it made. */
  apply({ payload }: StreamResponse, bytes: number): "status" | "progress" | null {
    switch (payload?.$case) {
      case "task": {
        const { id, status, artifacts } = payload.value;
        const partsBefore = this.#countParts();
        this.id ??= id;
        this.#artifacts.clear();
        this.#bytes = 0;
        // Count an equal share of the bytes against each artifact. That is exact enough, since the
        // transport already limits the whole task's size.
        for (const artifact of artifacts) this.#add(artifact, true, bytes / artifacts.length);
        if (this.#setStatus(status)) return "status";
        return this.#countParts() === partsBefore ? null : "progress";
      }
      case "statusUpdate":
        this.id ??= payload.value.taskId;
        return this.#setStatus(payload.value.status) ? "status" : "progress";
      case "artifactUpdate":
        this.id ??= payload.value.taskId;
        if (payload.value.artifact) this.#add(payload.value.artifact, payload.value.append, bytes);
        return "progress";
      case "message":
        // An agent may answer outright, with no task.
        if (this.id === null) this.state = TaskState.TASK_STATE_COMPLETED;
        this.statusParts = payload.value.parts;
        return "status";
      default:
        return null;
    }
  }

  #setStatus(status: TaskStatus | undefined): boolean {
    const before = this.#statusKey;
    this.state = status?.state ?? this.state;
    this.statusParts = status?.message?.parts ?? [];
    this.#statusKey = JSON.stringify([
      this.state,
      status?.timestamp,
      status?.message?.messageId,
      textOf(this.statusParts),
    ]);
    return this.#statusKey !== before;
  }

  #add({ artifactId, name, parts }: Artifact, append: boolean, bytes: number): void {
    const earlier = this.#artifacts.get(artifactId);
    const artifact = append && earlier ? earlier : { name, parts: [], bytes: 0 };
    this.#bytes += bytes - (append ? 0 : (earlier?.bytes ?? 0));
    if (this.#bytes > LIMITS.wireBytes)
      throw badAnswer(`its artifacts are over ${megabytes(LIMITS.wireBytes)}.`);
    for (const part of parts) artifact.parts.push(part);
    artifact.bytes += bytes;
    this.#artifacts.set(artifactId, artifact);
  }

  #countParts(): number {
    return this.artifacts.reduce((sum, { parts }) => sum + parts.length, 0);
  }
}

export function textOf(parts: Part[], between = "\n"): string {
  return parts
    .flatMap(({ content }) => (content?.$case === "text" ? content.value : []))
    .join(between);
}
