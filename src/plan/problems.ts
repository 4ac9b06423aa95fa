import { UserError } from "../errors.ts";
import { count, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";

const MOST_SHOWN = 50;

interface Problem {
  line: number;
  cause: string;
}

/** Collects what is wrong with one file, so that its author hears of all of it at once. */
export class Problems {
  readonly #file: string;
  readonly #errors: Problem[] = [];
  readonly #warnings: Problem[] = [];
  #doubt: Problem[] = [];

  constructor(file: string) {
    this.#file = file;
  }

  error(line: number, cause: string): void {
    this.#errors.push({ line, cause });
  }

  warn(line: number, cause: string): void {
    this.#warnings.push({ line, cause });
  }

  /** A warning that the file may be in another dialect. It is shown with the errors too, as it may be their cause. */
  doubt(cause: string): void {
    this.warn(1, cause);
    this.#doubt = [{ line: 1, cause: `warning: ${cause}` }];
  }

  /** Shows the warnings so far among the errors, for when they may be the reason. */
  heedWarnings(): void {
    for (const { line, cause } of this.#warnings) this.error(line, `warning: ${cause}`);
  }

  /** For a fault after which reading cannot go on. */
  refuse(line: number, cause: string): never {
    // It is the reason why the list stops here, so it is never among those left out.
    const lines = [
      ...this.#format([{ line, cause }], ""),
      ...this.#format(this.#errors, "more error"),
    ];
    throw new UserError(lines.join("\n"));
  }

  /** Throws the errors, if there are any, and otherwise returns the warnings. */
  settle(): string[] {
    const errors = this.#format(this.#errors, "more error");
    if (errors.length > 0)
      throw new UserError([...errors, ...this.#format(this.#doubt, "")].join("\n"));
    return this.#format(this.#warnings, "more warning");
  }

  #format(problems: Problem[], noun: string): string[] {
    const shown = problems.toSorted((a, b) => a.line - b.line).slice(0, MOST_SHOWN + 1);
    const next = shown[MOST_SHOWN];
    if (next)
      shown[MOST_SHOWN] = {
        line: next.line,
        cause: `${count(problems.length - MOST_SHOWN, noun)} from here on`,
      };
    return shown.map(({ line, cause }) => printable(`${this.#file}:${line}: ${cause}`));
  }
}

/** A piece of the plan, short enough to cite in a message. */
export function cite(text: string): string {
  return `\`${oneLine(text, 80)}\``;
}
