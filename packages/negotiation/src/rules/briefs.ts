// What a review may write. It can narrow what the principal granted, and never widen it.
import type { Brief, BriefContent, Message, PolicyName } from "../model.ts";
import { intersection, own, widenings } from "./limits.ts";
import { POLICIES } from "./policies.ts";
import { letters } from "./quoting.ts";

interface History {
  standing: Brief;
  specific: Brief | null;
  /** The latest of each that the principal wrote in person. */
  ownStanding: Brief | null;
  ownSpecific: Brief | null;
}

/** The widest brief that a review may write for one opportunity. */
export function ceilingOf({ standing, specific, ownStanding, ownSpecific }: History): BriefContent {
  if (specific && specific.id > (ownStanding?.id ?? 0)) return contentOf(specific);
  if (!ownSpecific) return contentOf(standing);
  // A new mandate binds every deal, and does not undo what the principal ruled out for this one.
  return {
    ...contentOf(standing),
    facts: { ...ownSpecific.facts, ...standing.facts },
    limits: intersection(standing.limits, ownSpecific.limits),
    may: ownSpecific.may === "discuss" ? "discuss" : standing.may,
  };
}

export function contentOf({ text, facts, needs, limits, may }: BriefContent): BriefContent {
  return { text, facts, needs, limits, may };
}

export function concerns(message: Pick<Message, "opportunity">, opportunity: string | null): boolean {
  return message.opportunity === null || message.opportunity === opportunity;
}

/** `heard` is what the principal has said that concerns the brief's scope. */
export function briefFault(
  next: BriefContent,
  ceiling: BriefContent,
  policy: PolicyName,
  heard: string[],
): string | null {
  const { briefLength, hasTerms } = POLICIES[policy];
  if ([...next.text].length > briefLength) return `A brief may have at most ${briefLength} characters.`;
  if (!hasTerms && Object.keys(next.limits).length > 0) return "An introduction has no terms, and so no limits.";

  const widened = [
    ...widenings(ceiling.limits, next.limits),
    ...(ceiling.may === "discuss" && next.may === "agree" ? ["may"] : []),
    ...(ceiling.needs.every((fact) => next.needs.includes(fact)) ? [] : ["needs"]),
  ];
  if (widened.length > 0) return `Only the principal can widen ${widened.join(", ")}; ask them.`;

  const invented = Object.entries(next.facts).find(
    ([name, value]) => own(ceiling.facts, name) !== value && !heard.some((words) => says(words, String(value))),
  );
  return invented ? `The fact "${invented[0]}" is not in the principal's own words; quote them, or ask.` : null;
}

function says(words: string, value: string): boolean {
  return words === value || (letters(value) !== "" && letters(words).includes(letters(value)));
}
