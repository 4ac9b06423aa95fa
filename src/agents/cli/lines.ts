const NEWLINE = 0x0a;
const MAX_LINE_BYTES = 4 * 2 ** 20;
const HEAD_BYTES = 256;

/**
 * Splits a byte stream into lines, in bounded memory. For a line that is too long, only its length
 * and first bytes are reported.
 */
export class Lines {
  readonly #onLine: (line: string) => void;
  readonly #onTooLong: (bytes: number, head: string) => void;
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(onLine: (line: string) => void, onTooLong: (bytes: number, head: string) => void) {
    this.#onLine = onLine;
    this.#onTooLong = onTooLong;
  }

  readonly write = (chunk: Buffer): void => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#add(chunk.subarray(start, end));
      this.flush();
      start = end + 1;
    }
    this.#add(chunk.subarray(start));
  };

  /** Ends the current line. Empty lines are passed over. */
  flush(): void {
    const [parts, bytes] = [this.#parts, this.#bytes];
    this.#parts = [];
    this.#bytes = 0;
    if (bytes > MAX_LINE_BYTES) this.#onTooLong(bytes, Buffer.concat(parts).toString());
    else if (bytes > 0) this.#onLine(Buffer.concat(parts).toString());
  }

  #add(part: Buffer): void {
    this.#bytes += part.length;
    this.#parts.push(part);
    if (this.#bytes > MAX_LINE_BYTES) this.#parts = [Buffer.concat(this.#parts, HEAD_BYTES)];
  }
}
