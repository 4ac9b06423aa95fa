// Sends an A2A message and follows its task until it ends or asks for input. Uses streaming if the
// agent supports it, and polling otherwise.
import { setTimeout as sleep } from "node:timers/promises";
import {
  GetTaskRequest,
  type SendMessageRequest,
  type StreamResponse,
  SubscribeToTaskRequest,
} from "@a2a-js/sdk";
import {
  type Decoded,
  getTask,
  type Peer,
  sendMessage,
  streamMessage,
  subscribeToTask,
  TransportError,
} from "@proctor/a2a-transport";
import { badAnswer } from "./failures.ts";
import type { RemoteTask } from "./task.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** Failed polls in a row, which take about a minute, after which the task counts as lost. */
const MAX_FAILED_POLLS = 16;
/** A2A's "unsupported operation", and JSON-RPC's "method not found". */
const UNSUPPORTED = [-32004, -32601];

interface FollowOptions {
  peer: Peer;
  /** Remembers between attempts that an agent does not stream. */
  remote: { streams: boolean };
  task: RemoteTask;
  signal: AbortSignal;
  onChange(change: "status" | "progress"): void;
}

export class TaskFollower {
  /** The error from the latest poll, or null if that poll succeeded. */
  outage: TransportError | null = null;
  readonly #options: FollowOptions;

  constructor(options: FollowOptions) {
    this.#options = options;
  }

  async follow(request: SendMessageRequest): Promise<void> {
    const { task } = this.#options;
    await this.#send(request);
    if (task.settled) return;
    if (!task.id) throw badAnswer("it holds neither a task nor a message.");
    await this.#poll(task.id);
  }

  async #send(request: SendMessageRequest): Promise<void> {
    const { peer, remote, task, signal } = this.#options;
    if (remote.streams) {
      try {
        return await this.#read(streamMessage(peer, request, { signal }));
      } catch (error) {
        if (task.id && isStreamInterruption(error)) return;
        if (task.id || !isUnsupported(error)) throw error;
        remote.streams = false;
      }
    }
    const configuration = request.configuration && {
      ...request.configuration,
      returnImmediately: true,
    };
    const reply = await sendMessage(peer, { ...request, configuration }, { signal });
    this.#apply(reply.value, reply);
  }

  /**
   * Polls until the task settles. Subscriptions only show progress: a new one may miss or repeat a
   * chunk, so the result always comes from fetching the whole task.
   */
  async #poll(id: string): Promise<void> {
    const { peer, remote, task, signal } = this.#options;
    let subscribes = remote.streams;
    let failedPolls = 0;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        const current = await getTask(peer, GetTaskRequest.fromJSON({ id, historyLength: 0 }), {
          signal,
        });
        this.#apply({ payload: { $case: "task", value: current.value } }, current);
        if (task.settled) return;
        failedPolls = 0;
        this.outage = null;
      } catch (error) {
        if (!isTransient(error) || ++failedPolls === MAX_FAILED_POLLS) throw error;
        this.outage = error;
      }
      if (subscribes && !this.outage) subscribes = await this.#resubscribe(id);
      await sleep(pauseMs, null, { signal });
    }
  }

  /**
   * Subscribes to the task's events, and returns whether to subscribe again later. A refusal is not
   * a failure, because the task may have ended a moment ago.
   */
  async #resubscribe(id: string): Promise<boolean> {
    const { peer, signal } = this.#options;
    try {
      await this.#read(subscribeToTask(peer, SubscribeToTaskRequest.fromJSON({ id }), { signal }));
      return true;
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      return isStreamInterruption(error);
    }
  }

  async #read(events: AsyncIterable<Decoded<StreamResponse>>): Promise<void> {
    for await (const event of events) {
      this.#apply(event.value, event);
      if (this.#options.task.settled) return;
    }
  }

  #apply(event: StreamResponse, source: Decoded<unknown>): void {
    const change = this.#options.task.apply(event, source.raw().length);
    if (change) this.#options.onChange(change);
  }
}

function isTransient(error: unknown): error is TransportError {
  return error instanceof TransportError && (error.kind === "unavailable" || error.status === 429);
}

/** Whether `error` only ended the stream, so that the task itself may still be running. */
function isStreamInterruption(error: unknown): boolean {
  return (
    isTransient(error) ||
    (error instanceof TransportError && error.kind === "protocol" && Boolean(error.taskId))
  );
}

function isUnsupported(error: unknown): boolean {
  return error instanceof TransportError && UNSUPPORTED.includes(error.code ?? 0);
}
