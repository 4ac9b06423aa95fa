// A dialog at the foot of the screen. While it is open, it receives every key press.
import type { Paint } from "../style.ts";
import { Editor } from "./editor.ts";
import { box, FRAME, inside, type Size } from "./layout.ts";
import { Pager } from "./pager.ts";
import type { Binding, DialogRequest } from "./screen.ts";

const EDITOR_ROWS = 4;

export class Dialog {
  readonly request: DialogRequest;
  readonly editor: Editor | undefined;
  readonly #pager = new Pager();
  #wasShownToEnd = false;

  constructor(request: DialogRequest) {
    this.request = request;
    if (request.wants === "text") this.editor = new Editor();
  }

  /** Renders the dialog in as few rows as it needs, and at most `size.height`. */
  rows(paint: Paint, size: Size): string[] {
    const { width, height } = inside(size);
    const room = {
      width: Math.max(2, width - 2),
      height: Math.max(1, Math.min(EDITOR_ROWS, height >> 1)),
    };
    const typed = (this.editor?.rows(room) ?? []).map(
      (row, at) => `${at === 0 ? paint("cyan", "❯") : " "} ${row}`,
    );
    const body = this.#pager.rows(this.request.body, {
      width,
      height: Math.max(0, height - typed.length),
    });
    this.#wasShownToEnd ||= this.#pager.isAtEnd && body.length > 0;
    const rows = [...body, ...typed];
    const boxOptions = {
      title: paint("bold", this.request.title),
      note: this.#pager.note,
      colour: "cyan",
    } as const;
    return box(paint, boxOptions, rows, { width: size.width, height: rows.length + FRAME.height });
  }

  bindings(submit: () => unknown, close: () => void): Binding[] {
    const { wants, verb } = this.request;
    const scrolling = this.#pager.bindings();
    if (wants === "nothing")
      return [{ keys: ["escape", "q", "?", "return"], hint: "close", run: close }, ...scrolling];
    if (wants === "text")
      return [
        { keys: ["return"], hint: verb, run: submit },
        { keys: ["escape"], hint: "discard", run: close },
        ...scrolling.flatMap(({ keys: [key = ""], run }) =>
          /^(page|up|down)/.test(key) ? { keys: [key], run } : [],
        ),
      ];
    const readOn = scrolling.filter(({ keys }) => keys.includes("space"));
    return [
      ...(this.#wasShownToEnd
        ? [{ keys: ["y"], hint: verb, run: submit }]
        : readOn.map(({ run }) => ({ keys: ["space"], hint: `read to the end, to ${verb}`, run }))),
      { keys: ["escape", "n", "q"], hint: "not now", run: close },
      ...scrolling,
    ];
  }
}
