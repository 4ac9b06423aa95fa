import { PassThrough } from "node:stream";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { count } from "../../text/clip.ts";
import { parseJson } from "../../text/data.ts";
import { Lines } from "../cli/lines.ts";

/**
 * Reading from the agent pauses while it leaves this much input unread. Otherwise the replies to
 * its requests could pile up without limit.
 */
const MAX_UNREAD_BYTES = 4 * 2 ** 20;
const LINES_AT_A_TIME = 200;

const RpcMessage = z.looseObject({ jsonrpc: z.literal("2.0"), method: z.string().optional() });

export interface TransportListener {
  /** The parameters of a `session/update`, unchecked. */
  update(params: unknown): void;
  /** Receives each line of output that is not a protocol message. */
  otherOutput(line: string): void;
  /** Called when a message was too long to read. */
  missed?(): void;
}

/**
 * JSON-RPC over an agent's pipes, in bounded memory. The SDK is passed only requests and the
 * replies that it is waiting for, because it disconnects at a long line, and prints to proctor's
 * stderr when it meets a notification that it does not know.
 */
export class PipeTransport {
  readonly toAgent = new PassThrough();
  readonly fromAgent = new PassThrough();
  readonly stream: Stream;
  readonly #listener: TransportListener;
  readonly #toSdk: WritableStreamDefaultWriter<unknown>;
  readonly #awaited = new Set<unknown>();
  #lastSent = Promise.resolve();

  constructor(listener: TransportListener) {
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
      // Keep the id and method of an overlong request, so that the agent still gets an error reply.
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
          this.#listener.otherOutput(note);
          this.#listener.missed?.();
        }
        if (!(await this.#deliver(text)) && !note) this.#listener.otherOutput(text);
        // Yield, or a flood of short lines would hold up the watchdog and every other step.
        if (++handled % LINES_AT_A_TIME === 0) await yieldToEventLoop();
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

  /** Releases the pipes after the agent's process has exited. */
  close(): void {
    this.toAgent.unpipe().resume();
    this.fromAgent.end();
  }

  /** Routes one line of output. Returns false if it is not JSON-RPC, or replies to no request. */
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

/** Parses a line as a JSON-RPC message. Undefined if it is anything else. */
function parseMessage(line: string): z.infer<typeof RpcMessage> | undefined {
  try {
    return /^\s*\{/.test(line) ? RpcMessage.safeParse(parseJson(line)).data : undefined;
  } catch {
    return undefined;
  }
}
