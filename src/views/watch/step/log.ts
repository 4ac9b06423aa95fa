// The lines of a log, for a pager. Only its end is read until the user asks for the rest.
import { type LogPage, logPage } from "../../../queries/log.ts";
import { count } from "../../../text/clip.ts";
import type { Paint } from "../../style.ts";
import { linesOf } from "../format.ts";

export class LogLines {
  lines: string[];
  readonly #paint: Paint;
  readonly #file: string;
  /** The position from which the log has been read. */
  #start = Infinity;

  constructor(paint: Paint, file: string) {
    this.#paint = paint;
    this.#file = file;
    // The last page alone may be too short to fill the screen, if the log was cut just before it.
    const lines = this.#readBack(2);
    this.lines = lines.length > 0 ? lines : [paint("dim", "Nothing so far.")];
  }

  /** Puts the rest of the log before `lines`, and returns how many lines that added. */
  readRest(): number {
    const earlier = this.#readBack(Infinity);
    this.lines = earlier.concat(this.lines);
    return earlier.length;
  }

  #readBack(pages: number): string[] {
    const parts: string[][] = [];
    for (let read = 0; read < pages && this.#start > 0; read++) {
      const page = logPage(this.#file, { before: this.#start });
      parts.unshift([...linesIn(page), ...this.#cutAfter(page)]);
      this.#start = page.start;
    }
    return parts.flat();
  }

  #cutAfter({ end }: LogPage): string[] {
    const missing = this.#start - end;
    if (missing === 0 || missing === Infinity) return [];
    return [this.#paint("yellow", `Proctor left out ${count(missing, "byte")} here.`)];
  }
}

function linesIn({ text }: LogPage): string[] {
  return text.trim() ? linesOf(text) : [];
}
