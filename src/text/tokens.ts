// Tokens that let an agent use its run's socket. They have a recognisable form, so that they can be
// removed from whatever is stored.
import { randomBytes } from "node:crypto";

const TOKEN = /ptk_[0-9a-f]{32}/g;
const TOKEN_LENGTH = 36;
const PARTIAL_TOKEN = /p(t(k(_[0-9a-f]*)?)?)?$/;

export function newToken(): string {
  return `ptk_${randomBytes(16).toString("hex")}`;
}

/** A copy of a string, or of any JSON value, with each token replaced by `[token]`. */
export function withoutTokens<T>(value: T): T {
  return JSON.parse(JSON.stringify(value).replace(TOKEN, "[token]"));
}

/** Removes tokens from a stream, even those split between chunks. */
export class TokenFilter {
  #held = "";

  pass(data: Buffer | string): Buffer {
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    if (
      !this.#held &&
      !bytes.includes("ptk_") &&
      !PARTIAL_TOKEN.test(bytes.subarray(-3).toString("latin1"))
    )
      return bytes;
    // Decoding as Latin-1 preserves every byte, even of invalid UTF-8.
    const text = (this.#held + bytes.toString("latin1")).replace(TOKEN, "[token]");
    this.#held = PARTIAL_TOKEN.exec(text.slice(-TOKEN_LENGTH))?.[0] ?? "";
    return Buffer.from(text.slice(0, text.length - this.#held.length), "latin1");
  }

  /** The end of the stream, if it looked like the start of a token. */
  get rest(): string {
    return this.#held;
  }
}
