import { constants } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createGunzip, createInflate } from "node:zlib";
import { ByteCollector, utf8, withoutBom } from "./bytes.ts";
import { TransportError, tooLarge, violation } from "./errors.ts";

const DECOMPRESSORS = new Map<string, () => Transform>([
  ["gzip", createGunzip],
  ["x-gzip", createGunzip],
  ["deflate", createInflate],
  ["br", createBrotliDecompress],
]);

/**
 * An HTTP reply whose headers have arrived. Its body is read and decompressed only as fast as the
 * caller consumes it.
 */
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

  /** Whether the connection was lost before the body ended. Valid once `chunks` has finished. */
  get truncated(): boolean {
    return !this.#response.complete;
  }

  /** The failure for a status or a media type that the call cannot use. */
  unusableError(expectedType: string): TransportError {
    if (this.ok) return violation(`did not answer with the media type ${expectedType}`);
    const hint = this.status === 401 || this.status === 403 ? "; check the credentials" : "";
    const message = `The peer answered with HTTP ${this.status}${hint}.`;
    return new TransportError(this.status >= 500 ? "unavailable" : "protocol", message);
  }

  /**
   * Yields the decompressed body. If the connection is lost, this ends without an error after all
   * that did arrive; check `truncated`.
   */
  async *chunks(): AsyncGenerator<Buffer> {
    const arriving = untilFailure(this.#response);
    if (this.#encoding === "identity") return yield* arriving;
    const decompressor = DECOMPRESSORS.get(this.#encoding)?.();
    if (!decompressor) throw violation("used a content encoding other than gzip, deflate or br");
    // A pipeline error also fails the decompressor, and is handled there.
    pipeline(arriving, decompressor, () => {});
    const failure = yield* untilFailure(decompressor);
    if (failure && !(this.truncated && failure.code === "Z_BUF_ERROR"))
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
    if (this.truncated) throw hungUp();
    return withoutBom(utf8(body.take()));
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
    // A stream's iterator drops what was buffered when it failed, and that may be the only event
    // that names the task.
    const rest: Buffer | null = stream.read();
    if (rest) yield rest;
    return error as NodeJS.ErrnoException;
  }
}
