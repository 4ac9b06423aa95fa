// Writes issues as steps of a native plan. Steps are only ever appended, so that nothing a person
// wrote can change, and an issue's words are escaped or fenced, so that they stay words.
import { UserError } from "../../errors.ts";
import type { Issue } from "../../forge/forge.ts";
import { LIMITS } from "../../plan/limits.ts";
import type { Step } from "../../plan/plan.ts";
import { parsePlan } from "../../plan/read.ts";
import { SourceText } from "../../plan/source.ts";
import { fenced } from "../../text/markdown.ts";
import { plain, printable } from "../../text/printable.ts";

export interface NewStep extends Pick<Issue, "number" | "title" | "body"> {
  /** The numbers of the issues that it waits for. Each is in the plan, or is added with it. */
  after: number[];
}

/** Each import records its issues in a comment, so that a deleted step is not brought back. */
const RECORD = /^<!-- proctor imported ([#\d, ]+)/gm;
/** A run of backticks so long that a plan could not hold a fence around it. */
const TOO_MANY_BACKTICKS = new RegExp(`\`{${LIMITS.backticks},}`, "g");

export class ImportedPlan {
  readonly steps: Step[];
  /** The issues that the plan has a step for. */
  readonly planned: Set<number>;
  /** The issues that an earlier import added, even if their steps have since been deleted. */
  readonly recorded: Set<number>;
  readonly #source: SourceText;
  readonly #shownAs: string;

  /** Throws unless `text` is a native plan that steps can be appended to. It may have no steps. */
  constructor(text: string, shownAs: string) {
    this.#source = new SourceText(text);
    this.#shownAs = shownAs;
    this.steps = stepsOf(text, shownAs);
    this.planned = new Set(this.steps.flatMap(({ issues = [] }) => issues));
    const records = [...text.replace(/^\uFEFF/, "").matchAll(RECORD)];
    this.recorded = new Set(records.flatMap(([, list]) => list?.match(/\d+/g) ?? []).map(Number));
  }

  /** The plan's text with `added` at its end. */
  with(added: NewStep[], label: string): string {
    const { text, lineEnd } = this.#source;
    const idsOf = this.#idsByIssue(added);
    // Another kind of bullet would start a new list, whose steps wait for the whole of the last one.
    const lastItem = this.#source.line(this.steps.at(-1)?.line ?? 1).text;
    const bullet = /^[*+](?=\s)/.exec(lastItem)?.[0] ?? "-";
    const numbers = added.map(({ number }) => `#${number}`).join(", ");
    const blocks = [
      ...(text.trim() === "" ? [`# Issues labelled ${escaped(label)}`] : []),
      `<!-- proctor imported ${numbers}. An issue that is listed here is not imported again. -->`,
      ...added.map((step) => `${bullet} ${itemFor(step, idsOf)}`),
    ];
    const gap = text.trim() === "" ? "" : /[\r\n]$/.test(text) ? "\n" : "\n\n";
    const result = text + `${gap}${blocks.join("\n\n")}\n`.replaceAll("\n", lineEnd);
    this.#requireOnlyAdded(result, added);
    return result;
  }

  #idsByIssue(added: NewStep[]): Map<number, string[]> {
    const ids = new Map<number, string[]>();
    for (const { id, issues = [] } of this.steps)
      for (const number of issues) ids.set(number, [...(ids.get(number) ?? []), id]);
    const taken = new Set(this.steps.map(({ id }) => id.toLowerCase()));
    for (const { number } of added) {
      let id = `issue-${number}`;
      for (let copy = 2; taken.has(id); copy++) id = `issue-${number}-${copy}`;
      ids.set(number, [id]);
    }
    return ids;
  }

  /** Reads the result as a run would, so that a plan that says anything else is never written. */
  #requireOnlyAdded(result: string, added: NewStep[]): void {
    const { dialect, steps } = parsePlan(result, { shownAs: this.#shownAs });
    const isIntact =
      dialect === "native" &&
      steps.length === this.steps.length + added.length &&
      this.steps.every(({ fingerprint }, at) => steps[at]?.fingerprint === fingerprint) &&
      steps.slice(this.steps.length).every(({ checks }) => checks.length === 0);
    if (!isIntact) throw cannotAppend(this.#shownAs);
  }
}

function stepsOf(text: string, shownAs: string): Step[] {
  if (isBlankPlan(text)) return [];
  const { dialect, steps } = parsePlan(text, { shownAs });
  if (dialect === "native") return steps;
  throw new UserError(
    `${shownAs} is written in the ${dialect} dialect, and issues can be added only to a native plan; name another file with -o.`,
  );
}

/** A plan with no steps cannot be parsed. It is recognised by having one step once one is added. */
function isBlankPlan(text: string): boolean {
  try {
    const { steps } = parsePlan(`${text}\n\n- Probe \`step-id: import-probe\`\n`);
    return steps[0]?.id === "import-probe";
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

function cannotAppend(shownAs: string): UserError {
  return new UserError(
    `New steps at the end of ${shownAs} would not be read as steps, so it was left as it is; close any code fence or comment that is open there.`,
  );
}

/**
 * The title follows a directive. At the start of the item it could be taken for a checkbox, a
 * heading, or the task number by which another dialect is recognised.
 */
function itemFor({ number, title, body, after }: NewStep, idsOf: Map<number, string[]>): string {
  const waitsFor = new Set(after.flatMap((blocker) => idsOf.get(blocker) ?? []));
  const line = [
    `\`step-issue: ${number}\``,
    /[\p{L}\p{N}]/u.test(plain(title))
      ? escaped(title)
      : `Issue ${number} ${escaped(title)}`.trim(),
    `\`step-id: ${idsOf.get(number)?.[0]}\``,
    ...(waitsFor.size > 0 ? [`\`step-after: ${[...waitsFor].join(", ")}\``] : []),
  ].join(" ");
  const words = printable(body)
    .replace(/[\u2028\u2029]/g, "\n")
    .replace(TOO_MANY_BACKTICKS, (run) => run.slice(0, LIMITS.backticks - 1));
  return words.trim() ? `${line}\n\n${fenced(words, "text").replace(/^(?=.)/gm, "  ")}` : line;
}

/** One line of Markdown that reads as `text`. The colons are those that would end a directive. */
function escaped(text: string): string {
  return plain(text).replace(/[\\`*_[\]<&~]|#$|(?<=(?:accept|step)[a-z-]{0,10}):/gi, "\\$&");
}
