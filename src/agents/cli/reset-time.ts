// Reads when a usage limit lifts from the words of a CLI or a provider.
import { parseDuration } from "../../text/duration.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** A time of day that passed more recently than this is late, and does not mean tomorrow. */
const LATE_MS = 60 * MINUTE_MS;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");

const LEAD = String.raw`\b(?:retry|try again|resets?|available again|renews?)`;
const AMOUNT = String.raw`\d+(?:\.\d+)? ?(?:ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)(?![a-z])`;
const WAIT = new RegExp(`${LEAD} (?:in|after) ((?:${AMOUNT}(?:,| and)? ?)+)`, "i");
const INSTANT = new RegExp(
  String.raw`(?:${LEAD}|until) (?:at |on |after )?(\d{4}-\d\d-\d\d[T ][\d:.]+ ?(?:Z|UTC|[+-]\d\d:?\d\d))`,
  "i",
);
const CLOCK = new RegExp(
  `${LEAD} (?:at |on |after )?` +
    String.raw`(?:(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?` +
    String.raw`(?<hour>\d\d?)(?=:\d\d|\s?[ap]m\b)(?::(?<minute>\d\d))?\s?(?<half>[ap]m\b)?` +
    String.raw`(?: ?\(?(?<zone>UTC|[a-z]+(?:/[\w+-]+)+))?`,
  "i",
);

/** The time that `text` gives, in milliseconds since 1970. Undefined if it gives none. */
export function resetTimeIn(text: string, now: number): number | undefined {
  return afterWait(text, now) ?? atInstant(text) ?? atClockTime(text, now);
}

/** "Please retry in 23.5s", "will reset after 3h2m1s", "try again in 4 days 3 hours". */
function afterWait(text: string, now: number): number | undefined {
  const [, wait = ""] = WAIT.exec(text) ?? [];
  const waitMs = parseDuration(wait.replace(/,| and/gi, "").replace(/(ms|[smhd])[a-z]*/gi, "$1"));
  return waitMs === null ? undefined : now + Math.ceil(waitMs);
}

/** "resets at 2031-03-02T17:00:00Z", or Claude Code's "limit reached|1900000000". */
function atInstant(text: string): number | undefined {
  const seconds = /limit reached\|(\d{10})\b/.exec(text)?.[1];
  return (
    (seconds ? 1000 * Number(seconds) : Date.parse(INSTANT.exec(text)?.[1] ?? "")) || undefined
  );
}

/**
 * "resets 4pm (Europe/Paris)", "try again at Jan 2nd, 2027 3:05 PM". Without a zone it is local
 * time. It has no seconds, so a minute is added.
 */
function atClockTime(text: string, now: number): number | undefined {
  const { month, day, year, hour, minute = "0", half, zone } = CLOCK.exec(text)?.groups ?? {};
  if (hour === undefined) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  const offsetAt = offsetsOf(zone);
  const today = new Date(now + offsetAt(now));
  // `later` moves the time on by what the text leaves open: a day, or a year.
  const instant = (later: number) => {
    const wallClock = Date.UTC(
      year ? Number(year) : today.getUTCFullYear() + (month ? later : 0),
      month ? MONTHS.indexOf(month.toLowerCase()) : today.getUTCMonth(),
      month ? Number(day) : today.getUTCDate() + later,
      hours,
      Number(minute) + 1,
    );
    return wallClock - offsetAt(wallClock - offsetAt(wallClock));
  };
  return instant(0) > now - (month ? DAY_MS : LATE_MS) ? instant(0) : instant(1);
}

/** Gives how far a zone's clock is ahead of UTC at a time. An unknown zone counts as local. */
function offsetsOf(zone: string | undefined): (time: number) => number {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return offsetsOf(undefined);
  }
  return (time) => {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes)) * MINUTE_MS;
  };
}
