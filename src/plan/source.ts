/** An edit that replaces the characters from `start` up to `end` with `text`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

import { partitionPoint } from "../text/lists.ts";

export const insertion = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** A file's exact text, with conversions between line numbers and offsets. */
export class SourceText {
  readonly text: string;
  readonly lineEnd: string;
  readonly #starts = [0];

  constructor(text: string) {
    this.text = text;
    this.lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    for (const { 0: end, index } of text.matchAll(/\r\n?|\n/g))
      this.#starts.push(index + end.length);
  }

  /** The number of the line that holds `offset`. */
  lineAt(offset: number): number {
    return partitionPoint(this.#starts, (start) => start <= offset);
  }

  /** A line's text without its line ending, and the offset at which it starts. */
  line(number: number): { start: number; text: string } {
    const start = this.#starts[number - 1] ?? this.text.length;
    const whole = this.text.slice(start, this.#starts[number]);
    const end = ["\r\n", "\n", "\r"].find((each) => whole.endsWith(each)) ?? "";
    return { start, text: whole.slice(0, whole.length - end.length) };
  }

  /** The text with `edits` applied. If edits overlap, only the first is applied. */
  edited(edits: Edit[]): string {
    let result = "";
    let from = 0;
    for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
      if (start < from) continue;
      result += this.text.slice(from, start) + text;
      from = end;
    }
    return result + this.text.slice(from);
  }
}
