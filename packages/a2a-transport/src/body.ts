import { constants } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createGunzip, createInflate } from "node:zlib";
import { ByteCollector, utf8, withoutMark } from "./bytes.ts";
import { TransportError, tooLarge, violation } from "./errors.ts";

const DECOMPRESSORS = new Map<string, () => Transform>([
  ["gzip", createGunzip],
  ["x-gzip", createGunzip],
  ["deflate", createInflate],
  ["br", createBrotliDecompress],
]);

/** A reply whose headers have come. Its body is read, and unpacked, only as fast as it is taken. */
export class ReplyBody {
  readonly status: number;
  readonly mediaType: string;
  readonly #response: IncomingMessage;
  readonly #encoding: string;

  constructor(response: IncomingMessage) {
    this.#response = response;
    this.status = response.statusCode ?? 0;
    this.mediaType = (response.headers["content-type"]?.split(";", 1)[0] ?? "")
      .trim()
      .toLowerCase();
    this.#encoding = response.headers["content-encoding"]?.toLowerCase() || "identity";
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  get isJson(): boolean {
    return this.mediaType === "application/json" || this.mediaType === "application/a2a+json";
  }

  /** Whether the connection was lost before the body's end. It is known once the chunks have ended. */
  get cut(): boolean {
    return !this.#response.complete;
  }

  /** The failure for a status or a media type that the call cannot use. */
  refusal(expectedType: string): TransportError {
    if (this.ok) return violation(`did not answer with the media type ${expectedType}`);
    const hint = this.status === 401 || this.status === 403 ? "; check the credentials" : "";
    const message = `The peer answered with HTTP ${this.status}${hint}.`;
    return new TransportError(this.status >= 500 ? "unavailable" : "protocol", message);
  }

  /** A lost connection ends these quietly, after all that did arrive. */
  async *chunks(): AsyncGenerator<Buffer> {
    const arriving = untilFailure(this.#response);
    if (this.#encoding === "identity") return yield* arriving;
    const decompressor = DECOMPRESSORS.get(this.#encoding)?.();
    if (!decompressor) throw violation("used a content encoding other than gzip, deflate or br");
    pipeline(arriving, decompressor, () => {});
    const failure = yield* untilFailure(decompressor);
    if (failure && !(this.cut && failure.code === "Z_BUF_ERROR"))
      throw violation("sent a body that cannot be unpacked");
  }

  async text(bound: number): Promise<string> {
    const maxBytes = Math.min(bound, constants.MAX_STRING_LENGTH);
    const declared =
      this.#encoding === "identity" ? Number(this.#response.headers["content-length"]) : 0;
    if (declared > maxBytes) throw tooLarge("a reply", maxBytes);
    const body = new ByteCollector();
    for await (const chunk of this.chunks()) {
      if (body.length + chunk.length > maxBytes) throw tooLarge("a reply", maxBytes);
      body.add(chunk);
    }
    if (this.cut) throw hungUp();
    return withoutMark(utf8(body.take()));
  }
}

export const hungUp = () =>
  new TransportError("unavailable", "The peer hung up before its reply was whole.");

async function* untilFailure(
  stream: Readable,
): AsyncGenerator<Buffer, NodeJS.ErrnoException | undefined> {
  try {
    yield* stream;
    return undefined;
  } catch (error) {
    // A stream's iterator drops what was buffered when it failed, which may be the only event that names the task.
    const rest: Buffer | null = stream.read();
    if (rest) yield rest;
    return error as NodeJS.ErrnoException;
  }
}
