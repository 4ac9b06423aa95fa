import { UserError } from "../errors.ts";
import { count, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";

const MAX_SHOWN = 50;

interface PlanProblem {
  line: number;
  cause: string;
}

/** Collects the errors and warnings about one plan file, so that all are reported at once. */
export class Problems {
  readonly #file: string;
  readonly #errors: PlanProblem[] = [];
  readonly #warnings: PlanProblem[] = [];
  #dialectWarning: PlanProblem[] = [];

  constructor(file: string) {
    this.#file = file;
  }

  error(line: number, cause: string): void {
    this.#errors.push({ line, cause });
  }

  warn(line: number, cause: string): void {
    this.#warnings.push({ line, cause });
  }

  /**
   * Warns that the file may be in another dialect. This is also shown with any errors, since it may
   * be their cause.
   */
  warnOfDialect(cause: string): void {
    this.warn(1, cause);
    this.#dialectWarning = [{ line: 1, cause: `warning: ${cause}` }];
  }

  /** Adds the warnings so far to the errors, for when they may explain a failure. */
  promoteWarnings(): void {
    for (const { line, cause } of this.#warnings) this.error(line, `warning: ${cause}`);
  }

  /** Throws at once, for an error after which the file cannot be read any further. */
  refuse(line: number, cause: string): never {
    // List this error first, so that it is shown even if the list is cut short.
    const lines = [
      ...this.#format([{ line, cause }], ""),
      ...this.#format(this.#errors, "more error"),
    ];
    throw new UserError(lines.join("\n"));
  }

  /** Throws the errors, if there are any, and otherwise returns the warnings. */
  finish(): string[] {
    const errors = this.#format(this.#errors, "more error");
    if (errors.length > 0)
      throw new UserError([...errors, ...this.#format(this.#dialectWarning, "")].join("\n"));
    return this.#format(this.#warnings, "more warning");
  }

  #format(problems: PlanProblem[], noun: string): string[] {
    const shown = problems.toSorted((a, b) => a.line - b.line).slice(0, MAX_SHOWN + 1);
    const next = shown[MAX_SHOWN];
    if (next)
      shown[MAX_SHOWN] = {
        line: next.line,
        cause: `${count(problems.length - MAX_SHOWN, noun)} from here on`,
      };
    return shown.map(({ line, cause }) => printable(`${this.#file}:${line}: ${cause}`));
  }
}

/** Quotes a piece of the plan for a message, shortened to one line. */
export function cite(text: string): string {
  return `\`${oneLine(text, 80)}\``;
}
