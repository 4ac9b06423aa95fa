// Sends a message and follows its task until it settles, over a stream where there is one and by asking where not.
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
const MAX_MISSES = 16;
/** A2A's "unsupported operation", and JSON-RPC's "method not found". */
const UNSUPPORTED = [-32004, -32601];

interface Watcher {
  peer: Peer;
  /** Remembers between attempts that an agent does not stream. */
  remote: { streams: boolean };
  task: RemoteTask;
  signal: AbortSignal;
  onNews(news: "status" | "progress"): void;
}

export class Follower {
  /** Why the task cannot be reached just now. */
  outage: TransportError | null = null;
  readonly #watcher: Watcher;

  constructor(watcher: Watcher) {
    this.#watcher = watcher;
  }

  async follow(request: SendMessageRequest): Promise<void> {
    const { task } = this.#watcher;
    await this.#send(request);
    if (task.settled) return;
    if (!task.id) throw badAnswer("it holds neither a task nor a message.");
    await this.#poll(task.id);
  }

  async #send(request: SendMessageRequest): Promise<void> {
    const { peer, remote, task, signal } = this.#watcher;
    if (remote.streams) {
      try {
        return await this.#read(streamMessage(peer, request, { signal }));
      } catch (error) {
        if (task.id && isBreak(error)) return;
        if (task.id || !isUnsupported(error)) throw error;
        remote.streams = false;
      }
    }
    const configuration = request.configuration && {
      ...request.configuration,
      returnImmediately: true,
    };
    const reply = await sendMessage(peer, { ...request, configuration }, { signal });
    this.#take(reply.value, reply);
  }

  /** A new subscription may miss or repeat a chunk, so only the task as a whole is taken for the result. */
  async #poll(id: string): Promise<void> {
    const { peer, remote, task, signal } = this.#watcher;
    let subscribes = remote.streams;
    let misses = 0;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        const current = await getTask(peer, GetTaskRequest.fromJSON({ id, historyLength: 0 }), {
          signal,
        });
        this.#take({ payload: { $case: "task", value: current.value } }, current);
        if (task.settled) return;
        misses = 0;
        this.outage = null;
      } catch (error) {
        if (!isPassing(error) || ++misses === MAX_MISSES) throw error;
        this.outage = error;
      }
      if (subscribes && !this.outage) subscribes = await this.#resubscribe(id);
      await sleep(pauseMs, null, { signal });
    }
  }

  /** Tells whether it is worth doing again. A refusal is no failure: the task may have ended a moment ago. */
  async #resubscribe(id: string): Promise<boolean> {
    const { peer, signal } = this.#watcher;
    try {
      await this.#read(subscribeToTask(peer, SubscribeToTaskRequest.fromJSON({ id }), { signal }));
      return true;
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      return isBreak(error);
    }
  }

  async #read(events: AsyncIterable<Decoded<StreamResponse>>): Promise<void> {
    for await (const event of events) {
      this.#take(event.value, event);
      if (this.#watcher.task.settled) return;
    }
  }

  #take(event: StreamResponse, source: Decoded<unknown>): void {
    const news = this.#watcher.task.take(event, source.raw().length);
    if (news) this.#watcher.onNews(news);
  }
}

function isPassing(error: unknown): error is TransportError {
  return error instanceof TransportError && (error.kind === "unavailable" || error.status === 429);
}

/** The stream is over, but the task may well go on. */
function isBreak(error: unknown): boolean {
  return (
    isPassing(error) ||
    (error instanceof TransportError && error.kind === "protocol" && Boolean(error.taskId))
  );
}

function isUnsupported(error: unknown): boolean {
  return error instanceof TransportError && UNSUPPORTED.includes(error.code ?? 0);
}
