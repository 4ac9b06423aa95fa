// Reads a log a page at a time, and searches it. A position counts the bytes that were printed,
// including any that proctor has left out, so it stays valid while the log grows.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { type Cut, cutIn } from "../process/log-file.ts";
import { printable } from "../text/printable.ts";

const PAGE_BYTES = 64 * 1024;
const MAX_MATCHES = 10_000;

export interface LogPage {
  start: number;
  end: number;
  text: string;
  /** The position of the log's end. */
  size: number;
  /** The positions between which proctor has kept nothing. No page crosses them. */
  cut: { start: number; end: number } | null;
}

/** The page that begins at `from`, or else the one that ends at `before`, or else the last. */
export interface LogPlace {
  from?: number;
  before?: number;
}

export interface LogMatches {
  /** Where each of the first lines that match begins. */
  lines: number[];
  total: number;
}

export function logPage(file: string, { from, before = Infinity }: LogPlace): LogPage {
  return withLog(file, (log) => (from === undefined ? log.before(before) : log.from(from)));
}

/** Finds the lines that hold `wanted`, in any case, as they are shown: without escape sequences. */
export function searchLog(file: string, wanted: string): LogMatches {
  const needle = wanted.toLowerCase();
  const found: LogMatches = { lines: [], total: 0 };
  withLog(file, (log) => {
    // The end of a line that goes on in the next page, since a match may begin there.
    let carried = "";
    for (const [position, line] of log.lines()) {
      const text = carried + printable(line).toLowerCase();
      carried = line.endsWith("\n") ? "" : text.slice(Math.max(0, text.length - needle.length + 1));
      if (text.includes(needle) && ++found.total <= MAX_MATCHES) found.lines.push(position);
    }
  });
  return found;
}

function withLog<T>(file: string, work: (log: Log) => T): T {
  if (!existsSync(file)) return work(new Log(0, () => Buffer.alloc(0)));
  const descriptor = openSync(file, "r");
  const read = (offset: number, length: number) => {
    const buffer = Buffer.alloc(length);
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, offset));
  };
  try {
    return work(new Log(fstatSync(descriptor).size, read));
  } finally {
    closeSync(descriptor);
  }
}

/** Positions that lie side by side in the file, from `offset` on. */
interface Stretch {
  start: number;
  end: number;
  offset: number;
}

class Log {
  readonly #read: (offset: number, length: number) => Buffer;
  readonly #head: Stretch;
  /** The same as the head, unless the log was cut. */
  readonly #tail: Stretch;

  constructor(fileSize: number, read: (offset: number, length: number) => Buffer) {
    const cut = cutIn(fileSize, read);
    this.#read = read;
    this.#head = { start: 0, end: cut?.offset ?? fileSize, offset: 0 };
    this.#tail = cut ? stretchAfter(cut, fileSize) : this.#head;
  }

  from(position: number): LogPage {
    return this.#page(...this.#bytesFrom(position));
  }

  before(position: number): LogPage {
    const stretch = position > this.#tail.start ? this.#tail : this.#head;
    const end = Math.min(position, stretch.end);
    const start = Math.max(stretch.start, end - PAGE_BYTES);
    const bytes = this.#bytes(stretch, start, end);
    const partial = start > stretch.start ? firstBreak(bytes) : 0;
    return this.#page(start + partial, bytes.subarray(partial));
  }

  /** Each line with its position. A line that is longer than a page comes in pieces. */
  *lines(): Generator<[position: number, line: string]> {
    let [start, bytes] = this.#bytesFrom(0);
    while (bytes.length > 0) {
      for (let at = 0, end = 0; at < bytes.length; at = end) {
        end = bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
        yield [start + at, bytes.toString("utf8", at, end)];
      }
      [start, bytes] = this.#bytesFrom(start + bytes.length);
    }
  }

  #bytesFrom(position: number): [start: number, bytes: Buffer] {
    const stretch = position < this.#head.end ? this.#head : this.#tail;
    const start = Math.min(Math.max(position, stretch.start), stretch.end);
    const end = Math.min(start + PAGE_BYTES, stretch.end);
    const bytes = this.#bytes(stretch, start, end);
    return [start, end < stretch.end ? bytes.subarray(0, lastBreak(bytes)) : bytes];
  }

  #bytes(stretch: Stretch, start: number, end: number): Buffer {
    return this.#read(stretch.offset + start - stretch.start, end - start);
  }

  #page(start: number, bytes: Buffer): LogPage {
    const [head, tail] = [this.#head, this.#tail];
    const cut = head === tail ? null : { start: head.end, end: tail.start };
    return { start, end: start + bytes.length, text: bytes.toString(), size: tail.end, cut };
  }
}

function stretchAfter({ offset, noticeBytes, droppedBytes }: Cut, fileSize: number): Stretch {
  const start = offset + droppedBytes;
  const tailOffset = offset + noticeBytes;
  return { start, end: start + fileSize - tailOffset, offset: tailOffset };
}

const NEWLINE = 0x0a;
const beginsCharacter = (byte: number) => (byte & 0xc0) !== 0x80;

/** Where the first whole line begins or, if there is none, the first whole character. */
function firstBreak(bytes: Buffer): number {
  const line = bytes.subarray(0, -1).indexOf(NEWLINE) + 1;
  return line || Math.max(0, bytes.subarray(0, 4).findIndex(beginsCharacter));
}

/** Where the last line begins or, if there is only one, the last character. */
function lastBreak(bytes: Buffer): number {
  const character = bytes.findLastIndex(beginsCharacter);
  return bytes.lastIndexOf(NEWLINE) + 1 || (character > 0 ? character : bytes.length);
}
