// Builds and shortens the output of a failed check. If the failed tests are known they come first,
// and shortening keeps them. Otherwise shortening keeps mostly the end, where the cause is
// likeliest to be.
import { clip, count } from "./clip.ts";

const BEGINS_WITH_FAILURES = /^[\d,]+ tests? failed:\n/;
const DIVIDER = "\n\nThe check printed:\n";

export function withFailures(failed: number, failures: string, output: string): string {
  return `${count(failed, "test")} failed:\n${failures}${DIVIDER}${output}`;
}

/** Shortens a check's output to about `limit` characters, cutting the list of failed tests last. */
export function clipOutput(output: string, limit: number): string {
  const end = BEGINS_WITH_FAILURES.test(output) ? output.indexOf(DIVIDER) : -1;
  if (end < 0 || output.length <= limit) return clip(output, limit);
  if (end >= limit) return `${output.slice(0, limit)}…`;
  const rest = end + DIVIDER.length;
  return output.slice(0, rest) + clip(output.slice(rest), limit - end);
}

/** The `limit` lines that best say why a check failed. */
export function failureLines(output: string, limit: number): string[] {
  if (!BEGINS_WITH_FAILURES.test(output))
    return output.trim() ? output.trimEnd().split("\n").slice(-limit) : [];
  const [failures = ""] = output.split(DIVIDER);
  return failures.split("\n").filter(Boolean).slice(0, limit);
}
