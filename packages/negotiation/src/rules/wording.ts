// Puts limits into words, and finds what in a brief's prose looks like a limit but is none.
import type { Limit, PolicyName } from "../model.ts";
import { POLICIES } from "./policies.ts";

const MAX_NAMED = 5;
/** Digits that stand alone or before a unit, and not those inside a name such as S3 or v2.1. */
const NUMBER = /(?<![\p{L}\p{N}_]|\p{N}[.,]|\p{L}-)\p{Nd}+(?:[.,-]\p{Nd}+)*/gu;

export function describeLimit({ min, max, oneOf, ideal, weight }: Limit): string {
  const parts = [
    min !== undefined && `${typeof min === "string" ? "no earlier than" : "at least"} ${min}`,
    max !== undefined && `${typeof max === "string" ? "no later than" : "at most"} ${max}`,
    oneOf?.map((value) => JSON.stringify(value)).join(" or "),
    ideal !== undefined && `ideally ${JSON.stringify(ideal)}`,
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
