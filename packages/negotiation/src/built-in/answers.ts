import type { Value } from "../model.ts";

/**
 * Reads an answer as yes (true), no (false) or neither (null). Only a bare yes is consent, because
 * "yes, if…" has a condition that code cannot interpret.
 */
export function yesOrNo(answer: Value | undefined | null): boolean | null {
  if (/^(y|yes|ok|okay|true|agreed?)[.!]*$/i.test(String(answer))) return true;
  return /^(n|no|false)\b/i.test(String(answer)) ? false : null;
}
