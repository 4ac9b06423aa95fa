import { TomlDate } from "smol-toml";

/**
 * Replaces each date in a value that was parsed from `source` with its text, which is how deals
 * hold dates. The parser reads 30 February as a day in March, so a date that is not in `source` is
 * left as it is, for validation to refuse.
 */
export function datesAsText(value: unknown, source: string): unknown {
  if (value instanceof TomlDate) {
    const text = value.toISOString().replace(".000", "");
    return value.isTime() || source.includes(text.slice(0, 10)) ? text : value;
  }
  if (Array.isArray(value)) return value.map((item) => datesAsText(item, source));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, datesAsText(item, source)]),
  );
}
