import { closeSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { logIgnored } from "../debug.ts";
import { diskFull } from "../errors.ts";
import { Capture } from "./capture.ts";
import { Throttle } from "./throttle.ts";

const HEAD_BYTES = 4 * 2 ** 20;
const TAIL_BYTES = 2 ** 20;
const TAIL_REFRESH_MS = 1000;
/** What `Capture` puts between a head and a tail. */
const NOTICE = /\n\[… (\d+) bytes left out …\]\n$/;
const MAX_NOTICE_BYTES = 64;

/**
 * A log that can be read while it grows, and that keeps only its head and tail once it is too long.
 */
export class LogFile {
  readonly #fd: number;
  readonly #tail = new Capture(0, TAIL_BYTES);
  readonly #refresh = new Throttle(TAIL_REFRESH_MS, () => unlessDiskFull(() => this.#writeTail()));
  #headBytes = 0;

  constructor(file: string) {
    this.#fd = openSync(file, "w", 0o600);
  }

  write(data: Buffer | string): void {
    const chunk = typeof data === "string" ? Buffer.from(data) : data;
    const head = chunk.subarray(0, HEAD_BYTES - this.#headBytes);
    if (head.length > 0) unlessDiskFull(() => (this.#headBytes += writeSync(this.#fd, head)));
    if (head.length === chunk.length) return;
    this.#tail.write(chunk.subarray(head.length));
    this.#refresh.request();
  }

  close(): void {
    try {
      this.#refresh.flush();
    } finally {
      closeSync(this.#fd);
    }
  }

  #writeTail(): void {
    const tail = this.#tail.bytes();
    writeSync(this.#fd, tail, 0, tail.length, HEAD_BYTES);
    ftruncateSync(this.#fd, HEAD_BYTES + tail.length);
  }
}

/** Where the middle of a log was left out. A notice stands in its place in the file. */
export interface Cut {
  offset: number;
  noticeBytes: number;
  droppedBytes: number;
}

/** Finds the cut in a log's file. It is looked for only just before the tail, where it is written. */
export function cutIn(size: number, read: (offset: number, length: number) => Buffer): Cut | null {
  const end = size - TAIL_BYTES;
  if (end < MAX_NOTICE_BYTES) return null;
  const [notice, dropped] =
    NOTICE.exec(read(end - MAX_NOTICE_BYTES, MAX_NOTICE_BYTES).toString()) ?? [];
  if (!notice) return null;
  const noticeBytes = Buffer.byteLength(notice);
  return { offset: end - noticeBytes, noticeBytes, droppedBytes: Number(dropped) };
}

/** A gap in a log is better than ending the program whose output it holds. */
function unlessDiskFull(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!diskFull(error)) throw error;
    logIgnored("writing a log", error);
  }
}
