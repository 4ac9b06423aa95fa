// Puts numbers and dates on one number line, so that a range of either is compared in one way.
import type { Limit, Value } from "../model.ts";

const DAY = 86_400_000;

/** The ends of a limit on the number line. An end that the limit leaves open is infinite. */
export interface Range {
  min: number;
  max: number;
  /** Whether the positions are days since 1970, and not plain numbers. */
  isDates: boolean;
}

/** Whether `value` is a day of the calendar, written like 2027-03-15. */
export function isDate(value: unknown): value is string {
  if (typeof value !== "string" || !/^\d{4}-\d\d-\d\d$/.test(value)) return false;
  const time = Date.parse(value);
  // `Date.parse` reads 30 February as a day in March.
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(value);
}

export function rangeOf({ min, max }: Limit): Range {
  const isDates = typeof (min ?? max) === "string";
  return {
    min: min === undefined ? -Infinity : positionOf({ isDates }, min),
    max: max === undefined ? Infinity : positionOf({ isDates }, max),
    isDates,
  };
}

/** Where `value` lies on the range's line. NaN, which no range holds, if it is of another type. */
export function positionOf({ isDates }: Pick<Range, "isDates">, value: Value | undefined): number {
  if (isDates) return isDate(value) ? Date.parse(value) / DAY : Number.NaN;
  return typeof value === "number" ? value : Number.NaN;
}

export const holds = ({ min, max }: Range, position: number) => position >= min && position <= max;

export const today = () => Math.floor(Date.now() / DAY);

export function valueAt({ isDates }: Pick<Range, "isDates">, position: number): number | string {
  return isDates ? new Date(position * DAY).toISOString().slice(0, 10) : position;
}
