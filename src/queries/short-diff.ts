// Shortens git's patches to the lines that a person has to read, and says what it left out.
import { count, few } from "../text/clip.ts";

const CONTEXT_LINES = 2;
const IDENTIFIER = /([A-Za-z_$][\w$]*)/;

export interface DiffLine {
  sign: string;
  text: string;
  /** The line's number: in the old file for a removed line, and in the new file for any other. */
  number: number;
  /** The line is an addition that takes the place of removed lines. */
  replaces: boolean;
}

/** Why a changed line is left out. Each is worded to follow "3 lines". */
export type Omission = "of new tests" | "of moved or renamed tests" | "of other changes";

interface ParsedLine extends DiffLine {
  /** A hunk header for a hunk that would begin at this line. */
  position: string;
}

export class ShortDiff {
  readonly #lines: string[] = [];
  readonly #omitted = new Map<string, number>();
  /** The replacements of one identifier by another that have been shown, as `old → new`. */
  readonly #renames = new Set<string>();

  /**
   * Adds a patch, without the changed lines for which `omit` gives a reason, and without repeats of
   * a rename. If `omit` would leave nothing of a file, it is not used for that file.
   */
  add(patch: string, omit: (line: DiffLine) => Omission | null = () => null): void {
    for (const section of filePatches(patch)) {
      const [header = "", ...rest] = section.split(/(?<=\n)(?=@@ )/);
      const hunks = rest.map(parseHunk);
      const changed = hunks.flat().filter(isChange);
      const reasons = new Map<DiffLine, string>();
      for (const line of changed) {
        const reason = omit(line);
        if (reason) reasons.set(line, reason);
      }
      if (changed.every((line) => reasons.has(line) || !line.text.trim())) reasons.clear();
      // Git may count the brackets that close one test with the new test after it.
      for (const [at, line] of [...changed.entries()].reverse()) {
        const next = changed[at + 1];
        const leadsIn = next && reasons.has(next) && next.number === line.number + 1;
        const isFiller = leadsIn ? /^[\s});]*$/.test(line.text) : !line.text.trim();
        if (reasons.size > 0 && isFiller && !reasons.has(line)) reasons.set(line, "");
      }
      for (const [removed, added] of hunks.flatMap(replacedLines)) {
        const repeated = !reasons.has(removed) && this.#repeatedRename(removed.text, added.text);
        if (repeated) reasons.set(removed, `repeating ${repeated}`).set(added, "");
      }
      for (const reason of reasons.values()) if (reason) this.leaveOut(1, reason);
      const shown = hunks.flatMap((hunk) => shownLines(hunk, reasons));
      if (shown.length > 0 || changed.length === 0)
        this.#lines.push(header.replace(/^(index|---|\+\+\+) .*\n?/gm, "").trimEnd(), ...shown);
    }
  }

  /** Counts lines that are not shown. `reason` follows "3 lines". */
  leaveOut(lines: number, reason: string): void {
    this.#omitted.set(reason, (this.#omitted.get(reason) ?? 0) + lines);
  }

  /**
   * The diff. Its last lines, which begin with `\` as git's own remarks do, say what is left out.
   */
  toString(): string {
    const remarks = [...this.#omitted].map(
      ([reason, lines]) => `${count(lines, "line")} ${reason}`,
    );
    return [...this.#lines, ...few(remarks, 10).map((text) => `\\ Left out: ${text}`)].join("\n");
  }

  /** The renames that turn one line into the other, if that is all and each was shown before. */
  #repeatedRename(before: string, after: string): string | null {
    const [old, now] = [before.split(IDENTIFIER), after.split(IDENTIFIER)];
    const differing = [...old.keys()].filter((at) => old[at] !== now[at]);
    // `split` puts the identifiers at the odd indexes.
    if (old.length !== now.length || differing.some((at) => at % 2 === 0)) return null;
    const renames = [...new Set(differing.map((at) => `${old[at]} → ${now[at]}`))];
    if (renames.every((rename) => this.#renames.has(rename))) return renames.join(", ") || null;
    for (const rename of renames) this.#renames.add(rename);
    return null;
  }
}

/** Splits a patch by file. `^` would also match after a carriage return in a file's own text. */
export const filePatches = (patch: string) => patch.split(/(?<=\n)(?=diff --git )/).filter(Boolean);

const isChange = ({ sign }: DiffLine) => sign === "+" || sign === "-";

function parseHunk(hunk: string): ParsedLine[] {
  const [header = "", ...lines] = hunk.replace(/\n$/, "").split("\n");
  let [, old = 0, now = 0] = (/^@@ -(\d+)\S* \+(\d+)/.exec(header) ?? []).map(Number);
  let replaces = false;
  // The only lines that begin with a backslash say that a file has no final line break.
  return lines
    .filter((line) => !line.startsWith("\\"))
    .map((line) => {
      const sign = line.charAt(0) || " ";
      const position = `@@ -${old} +${now} @@`;
      const number = sign === "-" ? old : now;
      if (sign !== "+") old++;
      if (sign !== "-") now++;
      if (sign !== "+") replaces = sign === "-";
      return { sign, text: line.slice(1), number, position, replaces: replaces && sign === "+" };
    });
}

/** Pairs each removed line with the added line in its place, if there is one. */
function replacedLines(hunk: ParsedLine[]): [ParsedLine, ParsedLine][] {
  const signs = hunk.map(({ sign }) => sign).join("");
  return [...signs.matchAll(/(-+)(\+*)/g)].flatMap(({ index, 1: removed = "", 2: added = "" }) =>
    hunk
      .slice(index, index + Math.min(removed.length, added.length))
      .map((line, at): [ParsedLine, ParsedLine] => [
        line,
        hunk[index + removed.length + at] as ParsedLine,
      ]),
  );
}

/** A hunk's remaining changes with their context, under a new header after each gap. */
function shownLines(hunk: ParsedLine[], omitted: Map<DiffLine, string>): string[] {
  const isKeptChange = (line: ParsedLine) => isChange(line) && !omitted.has(line);
  const isShown = hunk.map(
    (line, at) =>
      !omitted.has(line) &&
      hunk.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(isKeptChange),
  );
  return hunk.flatMap(({ sign, text, position }, at) =>
    isShown[at] ? [...(isShown[at - 1] ? [] : [position]), sign + text] : [],
  );
}
