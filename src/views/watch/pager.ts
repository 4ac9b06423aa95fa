import { type Size, type TextLine, wrap } from "./layout.ts";
import type { Binding } from "./screen.ts";
import { movements } from "./selection.ts";

/**
 * Scrolls through a text. Only the visible lines are wrapped, so a long text is as fast as a short
 * one.
 */
export class Pager {
  /** Whether the end of the text was visible at the last call of `rows`. */
  isAtEnd: boolean;
  readonly #follows: boolean;
  /** The index of the first visible line. */
  #line = 0;
  /** How many wrapped rows of the first visible line are above the view. */
  #row = 0;
  #page = 1;
  /** The line that `seek` last went to, which near the end cannot be scrolled to the top. */
  #sought: number | undefined;

  /** With `follows`, the pager starts at the end of the text and stays there as the text grows. */
  constructor({ follows = false } = {}) {
    this.#follows = follows;
    this.isAtEnd = follows;
  }

  /** A hint of the directions in which there is more text, such as "↓ more". */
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

  /** Keeps the same text in view after `lines` lines were put before it. */
  shift(lines: number): void {
    this.#line += lines;
  }

  /**
   * Scrolls to the next or previous line that `fits`, wrapping around at the ends. Returns its place
   * among those that fit, from 1, and how many there are.
   */
  seek(lines: TextLine[], fits: (line: TextLine) => boolean, by: 1 | -1): [number, number] {
    const found = lines.flatMap((line, at) => (fits(line) ? at : []));
    const from = this.#sought ?? this.#line - (by === 1 ? 1 : 0);
    const next =
      by === 1
        ? (found.find((at) => at > from) ?? found[0])
        : (found.findLast((at) => at < from) ?? found.at(-1));
    if (next === undefined) return [0, 0];
    [this.#line, this.#row, this.#sought, this.isAtEnd] = [next, 0, next, false];
    return [found.indexOf(next) + 1, found.length];
  }

  #move(by: number): void {
    this.#sought = undefined;
    if (Number.isFinite(by)) this.#row += by;
    else [this.#line, this.#row] = [Math.max(0, by), 0];
    if (by < 0) this.isAtEnd = false;
  }
}
