// An HTTP reply that is sent over time. Each result is computed only after the last has been read.
import { errorReply, type Id, type Reply } from "../../a2a/json-rpc.ts";
import { LIMITS } from "../limits.ts";

interface Framing {
  mediaType: string;
  frame(json: string): string;
  /** Text sent during a silence, so that proxies and clients keep the connection open. */
  filler: string;
}

const EVENTS: Framing = {
  mediaType: "text/event-stream",
  frame: (json) => `data: ${json}\n\n`,
  filler: ": keep-alive\n\n",
};
/** Newlines can serve as the filler, because JSON may start with any amount of white space. */
const ONE_REPLY: Framing = { mediaType: "application/json", frame: (json) => json, filler: "\n" };

export class StreamedReply {
  readonly #results: AsyncIterator<unknown>;
  readonly #framing: Framing;

  static ofEvents(results: AsyncIterator<unknown>): StreamedReply {
    return new StreamedReply(results, EVENTS);
  }

  /** A reply of a single JSON value that may be slow to come. `result` must yield exactly once. */
  static ofOneReply(result: AsyncIterator<unknown>): StreamedReply {
    return new StreamedReply(result, ONE_REPLY);
  }

  private constructor(results: AsyncIterator<unknown>, framing: Framing) {
    this.#results = results;
    this.#framing = framing;
  }

  get mediaType(): string {
    return this.#framing.mediaType;
  }

  body(id: Id, onFault: (error: unknown) => void): ReadableStream<Uint8Array> {
    const { frame, filler } = this.#framing;
    let keepAlive: NodeJS.Timeout | undefined;
    let canceled = false;
    const nextReply = () =>
      this.#results.next().then(
        ({ done, value }): Reply | null => (done ? null : { jsonrpc: "2.0", id, result: value }),
        (error) => {
          onFault(error);
          return errorReply(id, error);
        },
      );
    return new ReadableStream({
      async pull(stream) {
        keepAlive = setInterval(
          () => stream.desiredSize === 1 && stream.enqueue(Buffer.from(filler)),
          LIMITS.keepAliveMs,
        );
        const reply = await nextReply();
        clearInterval(keepAlive);
        if (canceled) return;
        if (reply) stream.enqueue(Buffer.from(frame(JSON.stringify(reply))));
        else stream.close();
      },
      cancel() {
        canceled = true;
        clearInterval(keepAlive);
      },
    });
  }
}
