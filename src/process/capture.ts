/** Keeps the start and the end of a stream of any length, in bounded memory. */
export class Capture {
  readonly #headLimit: number;
  readonly #tailLimit: number;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #headBytes = 0;
  #tailBytes = 0;
  #droppedBytes = 0;

  constructor(headLimit: number, tailLimit: number) {
    this.#headLimit = headLimit;
    this.#tailLimit = tailLimit;
  }

  readonly write = (chunk: Buffer): void => {
    const head = chunk.subarray(0, this.#headLimit - this.#headBytes);
    if (head.length > 0) this.#head.push(head);
    this.#headBytes += head.length;
    if (head.length === chunk.length) return;

    this.#tail.push(chunk.subarray(head.length));
    this.#tailBytes += chunk.length - head.length;
    if (this.#tailBytes > 2 * this.#tailLimit) this.#trim();
  };

  /** Whether all of the stream so far has been kept. */
  get whole(): boolean {
    return this.#droppedBytes === 0 && this.#tailBytes <= this.#tailLimit;
  }

  bytes(): Buffer {
    this.#trim();
    const gap = this.whole ? "" : `\n[… ${this.#droppedBytes} bytes left out …]\n`;
    return Buffer.concat([...this.#head, Buffer.from(gap), ...this.#tail]);
  }

  text(): string {
    return this.bytes().toString();
  }

  #trim(): void {
    for (
      let first = this.#tail[0];
      first && this.#tailBytes > this.#tailLimit;
      first = this.#tail[0]
    ) {
      const excess = Math.min(first.length, this.#tailBytes - this.#tailLimit);
      if (excess === first.length) this.#tail.shift();
      else this.#tail[0] = first.subarray(excess);
      this.#tailBytes -= excess;
      this.#droppedBytes += excess;
    }
  }
}
