// Reads the answer to a yes-or-no question.
import type { Value } from "../model.ts";

const YES =
  /^(y|yes|yeah|yep|ok|okay|true|agreed?|sure|(that's |that is )?fine|of course|go (ahead|on)|no (problem|worries|objection))$/;
const NO = /^(n|no|nope|false|never|no way|do not|don't|stop)$/;
const COURTESY = /\b(please|thanks|thank you)\b/g;

/**
 * Reads an answer as yes (true), no (false) or neither (null). Every part of it must say the same,
 * because "yes, if…" and "no more than 5" hold conditions that code cannot interpret.
 */
export function yesOrNo(answer: Value | undefined | null): boolean | null {
  const parts = String(answer)
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(COURTESY, "")
    .split(/[,.;!\n]/)
    .map((part) => part.trim())
    .filter(Boolean);
  if (parts.length === 0) return null;
  if (parts.every((part) => YES.test(part))) return true;
  return parts.every((part) => NO.test(part)) ? false : null;
}
