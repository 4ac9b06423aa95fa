// Takes over the terminal for `proctor watch`: draws frames, reads keys and pastes, and restores
// the terminal at the end.
import { createInterface, emitKeypressEvents, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import type { Size } from "./layout.ts";

/**
 * Switches to the alternate screen, hides the cursor, stops line wrapping and turns on bracketed
 * paste.
 */
const ENTER_FULL_SCREEN = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE_FULL_SCREEN = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
const [FRAME_START, FRAME_END] = ["\x1b[?2026h", "\x1b[?2026l"];
const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const ESCAPE_WAIT_MS = 50;

export interface KeyPress {
  /** The character, or a name such as `up`, `shift-tab` or `ctrl-c`. */
  name: string;
  text: string | undefined;
  key: Key;
}

interface TerminalListener {
  press(press: KeyPress): void;
  paste(text: string): void;
  redraw(): void;
  /** Called when a signal asks the process to end, or the terminal has closed. */
  end(signal: NodeJS.Signals): void;
}

export class Terminal {
  readonly #listener: TerminalListener;
  readonly #subscriptions: [
    NodeJS.EventEmitter,
    string,
    Parameters<NodeJS.EventEmitter["on"]>[1],
  ][];
  #shown: string[] = [];
  #pasted: string | null = null;

  constructor(listener: TerminalListener) {
    this.#listener = listener;
    this.#subscriptions = [
      [process.stdin, "keypress", (text, key) => this.#read(text, key)],
      [process.stdin, "end", () => listener.end("SIGHUP")],
      [process.stdout, "resize", () => this.#repaint()],
      [process, "SIGCONT", () => this.#enterFullScreen()],
      [process, "exit", () => this.#leaveFullScreen()],
      ...ENDING_SIGNALS.map((signal): [NodeJS.EventEmitter, string, () => void] => [
        process,
        signal,
        () => listener.end(signal),
      ]),
    ];
  }

  get size(): Size {
    return { width: process.stdout.columns || 80, height: process.stdout.rows || 24 };
  }

  open(): void {
    // Node waits half a second after Esc by default, and only a readline interface can shorten
    // that.
    emitKeypressEvents(
      process.stdin,
      createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_WAIT_MS }),
    );
    process.stdin.on("error", () => this.#listener.end("SIGHUP"));
    for (const [emitter, event, handler] of this.#subscriptions) emitter.on(event, handler);
    this.#enterFullScreen();
  }

  close(): void {
    for (const [emitter, event, handler] of this.#subscriptions) emitter.off(event, handler);
    this.#leaveFullScreen();
    process.stdin.pause();
  }

  /** Writes only the rows that differ from those on the screen. */
  draw(rows: string[]): void {
    const changes = rows
      .map((row, at) => (row === this.#shown[at] ? "" : `\x1b[${at + 1}H\x1b[2K${row}`))
      .join("");
    this.#shown = rows;
    if (changes) process.stdout.write(FRAME_START + changes + FRAME_END);
  }

  #enterFullScreen(): void {
    process.stdin.setRawMode(true);
    process.stdout.write(ENTER_FULL_SCREEN);
    this.#repaint();
  }

  #leaveFullScreen(): void {
    process.stdout.write(LEAVE_FULL_SCREEN);
    process.stdin.setRawMode(false);
  }

  #repaint(): void {
    this.#shown = [];
    this.#listener.redraw();
  }

  #suspend(): void {
    this.#leaveFullScreen();
    // Stop the whole process group, as the terminal would. If a wrapper such as npx kept running,
    // the shell would never get control back.
    process.kill(0, "SIGTSTP");
    this.#enterFullScreen();
  }

  #read(text: string | undefined, key: Key): void {
    if (key.name === "paste-start") this.#pasted = "";
    else if (this.#pasted === null) {
      const name = nameOf(text, key);
      if (name === "ctrl-z") this.#suspend();
      else if (name === "ctrl-l") this.#repaint();
      else this.#listener.press({ name, text, key });
    } else if (key.name === "paste-end") {
      this.#listener.paste(this.#pasted);
      this.#pasted = null;
    } else this.#pasted += key.sequence;
  }
}

function nameOf(text: string | undefined, { name = "", ctrl, meta, shift }: Key): string {
  if (name === "escape") return name;
  if (ctrl || meta) return `${ctrl ? "ctrl" : "alt"}-${name}`;
  if (text && /^[^\p{Cc} ]/u.test(text)) return text;
  return shift ? `shift-${name}` : name;
}
