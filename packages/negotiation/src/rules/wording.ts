// Puts limits and terms into words, and finds what in a brief's prose looks like a limit but is none.
import type { Grant, Limit, PolicyName, Terms, Value } from "../model.ts";
import { POLICIES } from "./policies.ts";
import { isDate } from "./ranges.ts";

const MAX_NAMED = 5;
/** Digits that stand alone or before a unit, and not those inside a name such as S3 or v2.1. */
const NUMBER = /(?<![\p{L}\p{N}_]|\p{N}[.,]|\p{L}-)\p{Nd}+(?:[.,-]\p{Nd}+)*/gu;

/** Text is quoted, so that it cannot pass for more terms. A date cannot, and so is not. */
const describeValue = (value: Value) => (isDate(value) ? value : JSON.stringify(value));

export function describeTerms(terms: Terms): string {
  return Object.entries(terms)
    .map(([name, value]) => `${name} = ${describeValue(value)}`)
    .join(", ");
}

/** Null if the amendment changes nothing. */
export function describeAmendment(change: Pick<Grant, "limits" | "facts" | "may">): string | null {
  const { limits, facts, may } = change;
  const entries = [
    ...Object.entries(limits ?? {}).map(([name, limit]) => `${name} to ${describeLimit(limit)}`),
    ...Object.entries({ ...facts, ...(may && { may }) }).map(
      ([name, value]) => `${name} to ${describeValue(value)}`,
    ),
  ];
  return entries.length > 0 ? `Set ${entries.join("; ")}.` : null;
}

export function describeLimit({ min, max, oneOf, ideal, weight }: Limit): string {
  const parts = [
    min !== undefined && `${typeof min === "string" ? "no earlier than" : "at least"} ${min}`,
    max !== undefined && `${typeof max === "string" ? "no later than" : "at most"} ${max}`,
    oneOf?.map(describeValue).join(" or "),
    ideal !== undefined && `ideally ${describeValue(ideal)}`,
    weight !== undefined && `weight ${weight}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** What the writer of a standing brief's text may wrongly expect of it. */
export function briefWarnings(text: string, policy: PolicyName): string[] {
  const { hasTerms, briefLength } = POLICIES[policy];
  const numbers = [...new Set(text.match(NUMBER))].slice(0, MAX_NAMED);
  const warnings: string[] = [];
  if (numbers.length > 0)
    warnings.push(
      `The brief's prose names ${numbers.join(", ")}, but a number in prose is not enforced.` +
        (hasTerms ? " If it is a limit, put it under [limits]." : ""),
    );
  if ([...text].length > briefLength)
    warnings.push(
      `The brief is over the ${briefLength} characters that one deal's brief may have. ` +
        "Shorten it, or no deal starts until a model reviewer has summarised it.",
    );
  return warnings;
}
