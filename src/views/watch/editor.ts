// A text field. Node's readline, attached to no terminal, keeps the text and the cursor, and this
// class draws them.
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import wrapAnsi from "wrap-ansi";
import { printable } from "../../text/printable.ts";
import type { Size } from "./layout.ts";
import type { KeyPress } from "./terminal.ts";

/** Readline can hold neither newlines nor tabs, so these symbols stand in for them. */
const [NEWLINE, TAB] = ["␤", "␉"];
const [CURSOR_ON, CURSOR_OFF] = ["\x1b[7m", "\x1b[27m"];

export class Editor {
  readonly #readline = createInterface({
    input: new PassThrough(),
    terminal: true,
    prompt: "",
    historySize: 0,
  });

  get text(): string {
    return this.#readline.line.replaceAll(NEWLINE, "\n").replaceAll(TAB, "\t");
  }

  press({ name, text, key }: KeyPress): void {
    if (["enter", "alt-return"].includes(name)) this.paste("\n");
    // On an empty line, Ctrl-D would close the editor.
    else if (name === "ctrl-d") this.#readline.write(null, { name: "delete" });
    else this.#readline.write(text && printable(text).replaceAll("\t", TAB), key);
  }

  paste(text: string): void {
    const line = printable(text).replace(/[\n\u2028\u2029]/g, NEWLINE);
    this.#readline.write(line.replaceAll("\t", TAB));
  }

  /** Renders the part of the text that surrounds the cursor. */
  rows({ width, height }: Size): string[] {
    const { line, cursor } = this.#readline;
    const start = Math.max(0, Math.floor(cursor / width) - height) * width;
    const [under = " ", ...after] = line.slice(cursor, cursor + width * height);
    const marked = line.slice(start, cursor) + CURSOR_ON + under + CURSOR_OFF + after.join("");
    const rows = wrapAnsi(marked, width, { hard: true, trim: false, wordWrap: false }).split("\n");
    const top = Math.max(0, rows.findIndex((row) => row.includes(CURSOR_ON)) - height + 1);
    return rows.slice(top, top + height);
  }
}
