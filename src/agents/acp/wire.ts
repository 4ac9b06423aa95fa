import { PassThrough } from "node:stream";
import { setImmediate as breathe } from "node:timers/promises";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { count } from "../../text/clip.ts";
import { Lines } from "../cli/lines.ts";

/** With this much left unread by the agent, it is not listened to, since each request of its own adds an answer. */
const MAX_UNREAD_BYTES = 4 * 2 ** 20;
const LINES_AT_A_TIME = 200;

const Envelope = z.looseObject({ jsonrpc: z.literal("2.0"), method: z.string().optional() });

export interface Listener {
  /** The parameters of a `session/update`, unchecked. */
  update(params: unknown): void;
  /** A line that is no part of the protocol. */
  stray(line: string): void;
  /** A message was too long to read. */
  missed?(): void;
}

/**
 * JSON-RPC over an agent's pipes, in bounded memory. The SDK gets only requests and the answers that it waits for:
 * it would hang up at a long line, and complain on proctor's own stderr of a notification newer than itself.
 */
export class Wire {
  readonly toAgent = new PassThrough();
  readonly fromAgent = new PassThrough();
  readonly stream: Stream;
  readonly #listener: Listener;
  readonly #toSdk: WritableStreamDefaultWriter<unknown>;
  readonly #awaited = new Set<unknown>();
  #lastSent = Promise.resolve();

  constructor(listener: Listener) {
    this.#listener = listener;
    const { readable, writable } = new TransformStream();
    this.#toSdk = writable.getWriter();
    this.stream = {
      readable,
      writable: new WritableStream({ write: (message) => this.#send(message) }),
    };
  }

  /** Resolves when the agent's output has ended, and all of it has been handled. */
  async listen(): Promise<void> {
    const batch: { text: string; note?: string }[] = [];
    const lines = new Lines(
      (text) => batch.push({ text }),
      // Without its body a request still gets an answer, which is an error.
      (bytes, head) =>
        batch.push({
          text: head.replace(/,\s*"(params|result|error)"\s*:.*/s, "}"),
          note: `[… a line of ${count(bytes, "byte")} left out …]`,
        }),
    );
    let handled = 0;
    const handleBatch = async () => {
      for (const { text, note } of batch.splice(0)) {
        if (note) {
          this.#listener.stray(note);
          this.#listener.missed?.();
        }
        if (!(await this.#deliver(text)) && !note) this.#listener.stray(text);
        // Or a flood of short lines would hold up the watchdog, and every other step.
        if (++handled % LINES_AT_A_TIME === 0) await breathe();
      }
    };
    try {
      for await (const chunk of this.fromAgent) {
        lines.write(chunk);
        await handleBatch();
      }
      lines.flush();
      await handleBatch();
    } finally {
      await this.#toSdk.close();
    }
  }

  /** For when the agent has gone. */
  close(): void {
    this.toAgent.unpipe().resume();
    this.fromAgent.end();
  }

  /** False if `line` is not a message, or answers nothing. */
  async #deliver(line: string): Promise<boolean> {
    const message = parseMessage(line);
    if (!message) return false;
    if (message.method === undefined && !this.#awaited.delete(message.id)) return false;
    if ("id" in message) {
      if (message.method !== undefined && this.toAgent.writableLength > MAX_UNREAD_BYTES)
        await this.#lastSent;
      await this.#toSdk.write(message);
    } else if (message.method === "session/update") this.#listener.update(message.params);
    return true;
  }

  #send(message: AnyMessage): void {
    if (this.toAgent.writableEnded) return;
    if ("method" in message && "id" in message) this.#awaited.add(message.id);
    this.#lastSent = new Promise((resolve) =>
      this.toAgent.write(`${JSON.stringify(message)}\n`, () => resolve()),
    );
  }
}

function parseMessage(line: string): z.infer<typeof Envelope> | undefined {
  try {
    return /^\s*\{/.test(line) ? Envelope.safeParse(JSON.parse(line)).data : undefined;
  } catch {
    return undefined;
  }
}
