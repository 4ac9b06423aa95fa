import type { Value } from "../model.ts";

/** Only a bare yes is consent: "yes, if…" has a condition that nothing here can read. Null if it is neither. */
export function yesOrNo(answer: Value | undefined | null): boolean | null {
  if (/^(y|yes|ok|okay|true|agreed?)[.!]*$/i.test(String(answer))) return true;
  return /^(n|no|false)\b/i.test(String(answer)) ? false : null;
}
