import { waitingReviews } from "../rules/review.ts";
import type { Attempt, RunState } from "../rules/state.ts";
import { landedTextOf } from "../rules/status.ts";
import type { ProctorEvent } from "../supervisor/active-run.ts";
import { oneLine } from "../text/clip.ts";
import { formatDuration } from "../text/duration.ts";
import { printable } from "../text/printable.ts";
import { eventLine } from "./events.ts";
import { type Paint, paintFor, spendText } from "./style.ts";

const FRAME_MS = 200;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/**
 * Turn line wrapping off and on. While it is off every row takes exactly one line, so the cursor
 * can move back up by the number of rows.
 */
const [WRAP_OFF, WRAP_ON] = ["\x1b[?7l", "\x1b[?7h"];

/** Prints a line for each event of a run. On a terminal it also shows the active attempts below. */
export class Progress {
  readonly #stream: NodeJS.WriteStream;
  readonly #paint: Paint;
  readonly #runFlag: string;
  readonly #activity = new Map<string, string>();
  readonly #timer: NodeJS.Timeout | undefined;
  #state: RunState | undefined;
  #showsRows = false;

  /** `runFlag` is appended to each suggested command, to select this run. */
  constructor(stream: NodeJS.WriteStream, runFlag = "") {
    this.#runFlag = runFlag;
    this.#stream = stream;
    this.#paint = paintFor(stream);
    if (stream.isTTY && process.env.TERM !== "dumb")
      this.#timer = setInterval(() => this.#draw(""), FRAME_MS);
  }

  show(event: ProctorEvent, state: RunState): void {
    this.#state = state;
    if (event.type === "activity") this.#activity.set(event.step, event.summary);
    else {
      if (event.type === "attempt.returned") this.#activity.delete(event.step);
      const line = eventLine(event, state, this.#paint, this.#runFlag);
      if (line !== null) this.#draw(`${line}\n`);
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#state = undefined;
    this.#draw("");
  }

  /**
   * Prints `lines` and redraws the live rows. The cursor is left above the rows, so that pressing
   * Enter between two frames leaves no stale copy of them.
   */
  #draw(lines: string): void {
    const erase = this.#showsRows ? "\r\x1b[J" : "";
    const rows = this.#timer && this.#state ? this.#rows(this.#state) : [];
    this.#showsRows = rows.length > 0;
    const below = this.#showsRows
      ? `${WRAP_OFF}\n${rows.join("\n")}${WRAP_ON}\x1b[${rows.length}F`
      : "";
    this.#stream.write(erase + lines + below);
  }

  #rows(state: RunState): string[] {
    const records = [...state.records.values()];
    const open = records
      .flatMap((record) => record.open ?? [])
      .slice(0, Math.max(1, (this.#stream.rows || 24) - 6));
    const waiting =
      records.filter(({ waiting, takeover, open, outcome }) =>
        waiting ? waiting.for !== "test-change" : takeover && !open && !outcome,
      ).length + waitingReviews(state).length;
    const footer = [
      landedTextOf(state),
      ...(waiting > 0
        ? [
            `${waiting} waiting for you (see \`proctor status\` in another terminal, ` +
              "or leave with Ctrl-C)",
          ]
        : []),
      ...(state.spend.costUsd === null && state.spend.tokens === null
        ? []
        : [spendText(state.spend)]),
    ];
    const width = Math.max(0, ...open.map(({ step }) => step.length));
    return [
      ...open.map((attempt) => this.#row(attempt, width)),
      this.#paint("dim", footer.join(" · ")),
    ];
  }

  #row(attempt: Attempt, width: number): string {
    const spinner = SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length] ?? "";
    const doing = attempt.proposed ? "verifying" : (this.#activity.get(attempt.step) ?? "working");
    const elapsed = formatDuration(
      Math.max(1, Math.floor((Date.now() - attempt.startedAt) / 1000)) * 1000,
    );
    return `${this.#paint("cyan", spinner)} ${attempt.step.padEnd(width)}  ${this.#paint("dim", `${elapsed.padStart(3)}  ${oneLine(printable(doing))}`)}`;
  }
}
