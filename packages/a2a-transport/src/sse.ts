// A parser for server-sent events. It works on bytes, because the size limit is in bytes and a
// complete stream must be told from a truncated one.
import { createHash } from "node:crypto";
import { ByteCollector, utf8, withoutBom } from "./bytes.ts";
import { tooLarge, violation } from "./errors.ts";

const LF = 0x0a;
const CR = 0x0d;
const COLON = 0x3a;
const REMEMBERED_IDS = 50_000;
const MAX_PLAIN_ID = 40;

export interface SseEvent {
  type: string;
  data: string;
}

export class SseParser {
  readonly #maxBytes: number;
  readonly #partialLine = new ByteCollector();
  readonly #ids = new RecentIds();
  #atStart = true;
  #afterCr = false;
  #eventBytes = 0;
  #type = "";
  #id = "";
  #data: string | undefined;

  constructor(maxEventBytes: number) {
    this.#maxBytes = maxEventBytes;
  }

  /**
   * Yields the events that `chunk` completes. Events before an error are always yielded first,
   * wherever the chunks were split.
   */
  *feed(chunk: Buffer): Generator<SseEvent> {
    let start = this.#afterCr && chunk[0] === LF ? 1 : 0;
    this.#afterCr = chunk.at(-1) === CR;
    let cr = chunk.indexOf(CR, start);
    let lf = chunk.indexOf(LF, start);
    while (cr !== -1 || lf !== -1) {
      const end = cr === -1 || (lf !== -1 && lf < cr) ? lf : cr;
      const event = this.#endLine(chunk, start, end);
      start = end === cr && lf === cr + 1 ? end + 2 : end + 1;
      if (cr !== -1 && cr < start) cr = chunk.indexOf(CR, start);
      if (lf !== -1 && lf < start) lf = chunk[start] === LF ? start : chunk.indexOf(LF, start);
      if (event) yield event;
    }
    this.#checkSize(chunk.length - start);
    this.#partialLine.add(chunk.subarray(start));
  }

  end(): void {
    const rest = this.#partialLine.take();
    if (this.#data !== undefined || (rest.length > 0 && rest[0] !== COLON)) {
      throw violation("cut the stream inside an event");
    }
  }

  #checkSize(bytes: number): void {
    if (this.#eventBytes + this.#partialLine.length + bytes > this.#maxBytes)
      throw tooLarge("an event", this.#maxBytes);
  }

  #endLine(chunk: Buffer, start: number, end: number): SseEvent | undefined {
    this.#checkSize(end - start);
    const bytes = this.#partialLine.length + end - start;
    let line = "";
    if (this.#partialLine.length > 0) {
      this.#partialLine.add(chunk.subarray(start, end));
      line = utf8(this.#partialLine.take());
    } else if (bytes > 0) line = utf8(chunk, start, end);
    if (this.#atStart) line = withoutBom(line);
    this.#atStart = false;

    if (line === "") return this.#endEvent();
    // Comments keep a silent stream alive for hours, so they do not count towards the size limit.
    if (line.charCodeAt(0) !== COLON) {
      this.#eventBytes += bytes;
      this.#takeField(line);
    }
    return undefined;
  }

  #takeField(line: string): void {
    const colon = line.indexOf(":");
    const name = colon === -1 ? line : line.slice(0, colon);
    const value = line.slice(name.length + (line[colon + 1] === " " ? 2 : 1));
    if (name === "data") this.#data = this.#data === undefined ? value : `${this.#data}\n${value}`;
    else if (name === "event") this.#type = value;
    else if (name === "id" && !value.includes("\0")) this.#id = value;
  }

  #endEvent(): SseEvent | undefined {
    const isEvent = this.#data !== undefined || this.#type === "error";
    const event = isEvent ? { type: this.#type, data: this.#data ?? "" } : undefined;
    if (event && this.#id) this.#ids.add(this.#id);
    this.#eventBytes = 0;
    this.#type = "";
    this.#id = "";
    this.#data = undefined;
    return event;
  }
}

/** Refuses a repeated id, in memory that does not grow with the stream. */
class RecentIds {
  #newer = new Set<string>();
  #older = new Set<string>();

  add(id: string): void {
    const key = id.length > MAX_PLAIN_ID ? createHash("sha256").update(id).digest("base64") : id;
    if (this.#newer.has(key) || this.#older.has(key)) throw violation("repeated an event's id");
    if (this.#newer.size === REMEMBERED_IDS) [this.#older, this.#newer] = [this.#newer, new Set()];
    this.#newer.add(key);
  }
}
