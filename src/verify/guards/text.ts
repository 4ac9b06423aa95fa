// Compares code as text, without what a formatter would change.

export const blank = (text: string) => text.replace(/[^\n]/g, " ");

/** `text` with spaces in place of each span, so that offsets and line numbers stay the same. */
export function blanked(text: string, spans: { start: number; end: number }[]): string {
  let result = "";
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(result.length, start);
    result += blank(text.slice(result.length, end));
  }
  return result + text.slice(result.length);
}

/**
 * Splits code into words and operators. Spacing, quotes, round and curly brackets, commas and
 * semicolons are dropped, since a formatter may change them.
 */
export function tokens(code: string): string[] {
  return code.match(/[\p{L}\p{N}_$]+|[^\s"'`,;(){}\\]/gu) ?? [];
}

export function isSubsequence<T>(few: T[], many: T[], same = (a: T, b: T) => a === b): boolean {
  let found = 0;
  for (const item of many) if (found < few.length && same(few[found] as T, item)) found++;
  return found === few.length;
}
