import { type Size, type TextLine, wrap } from "./layout.ts";
import type { Binding } from "./screen.ts";
import { movements } from "./selection.ts";

/** A place in a text. Only the lines in view are wrapped, so a long text costs no more than a short one. */
export class Pager {
  /** As of the last `rows`. */
  isAtEnd: boolean;
  readonly #follows: boolean;
  /** The first line in view, and how many of its rows are above the view. */
  #line = 0;
  #row = 0;
  #page = 1;

  /** One that `follows` starts at the end, and stays there as the text grows. */
  constructor({ follows = false } = {}) {
    this.#follows = follows;
    this.isAtEnd = follows;
  }

  /** Which ways there is more to see. */
  get note(): string {
    const ways = `${this.#line > 0 || this.#row > 0 ? "↑" : ""}${this.isAtEnd ? "" : "↓"}`;
    return ways && `${ways} more`;
  }

  rows(lines: TextLine[], { width, height }: Size): string[] {
    const rowsOf = (at: number) => wrap(lines[at] ?? "", width);
    const settle = (line: number, row: number): [number, number] => {
      while (row < 0 && line > 0) row += rowsOf(--line).length;
      while (line < lines.length && row >= rowsOf(line).length) row -= rowsOf(line++).length;
      return [line, Math.max(0, row)];
    };
    const [lastLine, lastRow] = settle(lines.length, -height);
    const [line, row] =
      this.#follows && this.isAtEnd ? [lastLine, lastRow] : settle(this.#line, this.#row);
    this.isAtEnd = line > lastLine || (line === lastLine && row >= lastRow);
    [this.#line, this.#row] = this.isAtEnd ? [lastLine, lastRow] : [line, row];
    this.#page = Math.max(1, height - 1);

    const rows: string[] = [];
    for (let at = this.#line; at < lines.length && rows.length < this.#row + height; at++)
      rows.push(...rowsOf(at));
    return rows.slice(this.#row, this.#row + height);
  }

  bindings(): Binding[] {
    return movements((by) => this.#move(by), this.#page);
  }

  #move(by: number): void {
    if (Number.isFinite(by)) this.#row += by;
    else [this.#line, this.#row] = [Math.max(0, by), 0];
    if (by < 0) this.isAtEnd = false;
  }
}
