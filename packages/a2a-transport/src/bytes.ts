import { isUtf8 } from "node:buffer";
import { violation } from "./errors.ts";

/**
 * Collects chunks in one buffer, so that a peer that sends a byte at a time cannot inflate the
 * memory used.
 */
export class ByteCollector {
  length = 0;
  #buffer = Buffer.alloc(0);

  add(chunk: Buffer): void {
    const length = this.length + chunk.length;
    if (length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(length, this.#buffer.length * 2));
      this.#buffer.copy(larger, 0, 0, this.length);
      this.#buffer = larger;
    }
    chunk.copy(this.#buffer, this.length);
    this.length = length;
  }

  take(): Buffer {
    const bytes = this.#buffer.subarray(0, this.length);
    this.#buffer = Buffer.alloc(0);
    this.length = 0;
    return bytes;
  }
}

export function utf8(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString("utf8", start, end);
  // Bad bytes decode as U+FFFD, so text without one needs no second pass.
  if (text.includes("\uFFFD") && !isUtf8(bytes.subarray(start, end)))
    throw violation("sent bytes that are not UTF-8");
  return text;
}

export const withoutBom = (text: string) => (text.startsWith("\uFEFF") ? text.slice(1) : text);
