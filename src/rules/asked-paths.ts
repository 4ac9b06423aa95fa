// Which paths a step asks to have in the repository. One of them lands even if it looks like a
// by-product, such as a vendored clone or a `node_modules` for a test.
import { isHidden, type Step } from "../plan/plan.ts";
import type { RunState, StepRecord } from "./state.ts";

const MAX_PATH = 1000;
/** Words with which a sentence asks for whatever it names. */
const COMMITS =
  /(?<![\w/.-])(commit(ted)?|vendor(ed)?|check(ed)? in|track(ed)?|fixtures?)(?![\w/-])/i;
/** Words that ask only for a file given by its path: "create .venv" does not mean to commit it. */
const WRITES = /\b(add|create|write)\b/i;
const FILE_PATH = /\/.*\.\w+$/;
const NEGATION =
  /\b(no|not|never|without|except|exclud\w+|remove|delete|untrack|out)\b|n['’]t\b|ignor/i;
const FILE_TEST = /(?<!! )(?:\btest|\[) -[fs] ["']?([^\s"';&|]+)/g;

/** The paths and globs that the step's directives and text, or a person's instructions, ask for. */
export function askedPaths(state: RunState, step: Step, record: StepRecord): string[] {
  const checked = step.checks.flatMap((check) => {
    if (isHidden(check)) return [];
    if (check.kind === "file") return check.path;
    return [...check.command.matchAll(FILE_TEST)].map(([, file = ""]) => file);
  });
  const prose = [
    // The text of an issue is data, and cannot ask for anything as a directive does.
    step.issues ? "" : step.text.replace(/\baccept[\w-]*:.*/g, ""),
    ...state.corrections,
    ...record.notes.map(({ text }) => text),
  ];
  const paths = [...step.edits, ...checked, ...prose.flatMap(namedIn)];
  return [...new Set(paths.map((path) => path.replace(/^\.?\/|\/$/g, "")))].filter(Boolean);
}

function namedIn(text: string): string[] {
  return text.split(/[.;!?]\s|\n\s*(?:\n|[-*+] )/).flatMap((sentence) => {
    if (NEGATION.test(sentence)) return [];
    const words = sentence
      .split(/[\s`"'(),:*]+/)
      .filter((word) => word.length <= MAX_PATH)
      .map((word) => word.replace(/\.$/, ""));
    if (COMMITS.test(sentence)) return words;
    return WRITES.test(sentence) ? words.filter((word) => FILE_PATH.test(word)) : [];
  });
}
