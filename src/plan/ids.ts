// Gives each step an id: its own `step-id:`, else its dialect's label, else one made from its
// title.
import { digest } from "../text/hash.ts";
import type { DraftPlan, DraftStep } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { cite, type Problems } from "./problems.ts";

const VALID_ID = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]*$/u;
const SLUG_LENGTH = 32;

/** The form in which ids are compared: lower case, because some file systems ignore case. */
export const idKey = (id: string): string => id.toLowerCase();

/** Every step's id, in file order. */
export function assignIds({ steps, groups }: DraftPlan, problems: Problems): string[] {
  const taken = new Map<string, number>();
  for (const { ownId } of steps) {
    if (!ownId) continue;
    const { id, line } = ownId;
    const earlier = taken.get(idKey(id));
    if (!isValid(id)) {
      const form = `up to ${LIMITS.idLength} letters, digits, ".", "_" and "-", and start with neither "." nor "-"`;
      problems.error(line, `${cite(id)} cannot be an id; use ${form}`);
    } else if (earlier !== undefined) {
      problems.error(line, `the id ${cite(id)} is already used on line ${earlier}; choose another`);
    }
    taken.set(idKey(id), earlier ?? line);
  }

  const labelled = new Map<DraftStep, string>();
  for (const step of steps) {
    const { label } = step;
    if (step.ownId || !label || !isValid(label) || taken.has(idKey(label))) continue;
    taken.set(idKey(label), step.line);
    labelled.set(step, label);
  }

  const repeats = new Map<string, number>();
  // A repeated title is told apart by its heading, then by its content, and only then by its
  // position.
  const derive = ({ title, group, fingerprint }: DraftStep): string => {
    const plain = idFromTitle(title);
    if (!taken.has(plain)) return plain;
    const heading = groups[group]?.title ?? "";
    const byHeading = `${plain}-${shortHash(heading)}`;
    if (!taken.has(byHeading)) return byHeading;
    const byContent = `${plain}-${shortHash(heading, fingerprint)}`;
    let id = byContent;
    while (taken.has(id)) {
      const repeat = (repeats.get(byContent) ?? 1) + 1;
      repeats.set(byContent, repeat);
      id = `${byContent}-${repeat}`;
    }
    return id;
  };

  return steps.map((step) => {
    if (step.ownId) return step.ownId.id;
    const id = labelled.get(step) ?? derive(step);
    taken.set(idKey(id), step.line);
    return id;
  });
}

function isValid(id: string): boolean {
  return VALID_ID.test(id) && id.length <= LIMITS.idLength;
}

/**
 * Makes an ASCII id from a title. If part of the title is lost, a short hash is added, so that
 * different titles get different ids.
 */
function idFromTitle(title: string): string {
  const folded = title
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?<=[a-z])\p{M}+|['’]/gu, "")
    .replaceAll("ß", "ss");
  const words = folded.match(/[a-z\d]+/g)?.join("-") ?? "";
  if (words !== "" && words.length <= SLUG_LENGTH && !/[^a-z\d\s\p{P}]|#/u.test(folded))
    return words;
  const start =
    words.length <= SLUG_LENGTH - 5
      ? words
      : words.slice(0, SLUG_LENGTH - 4).replace(/-[^-]*$|.$/, "");
  return `${start || "step"}-${shortHash(folded.replace(/[\s.]+/g, " ").trim())}`;
}

function shortHash(...parts: string[]): string {
  return digest(...parts).slice(0, 4);
}
