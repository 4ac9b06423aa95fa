import fc from "fast-check";
import { expect, test } from "vitest";
import { failureOfApiError } from "../../src/agents/cli/api-error.ts";
import { resetTimeIn } from "../../src/agents/cli/reset-time.ts";

const NOW = Date.parse("2031-03-29T12:00:00Z");

test.for([
  ["Please retry in 23.5s.", "2031-03-29T12:00:23.500Z"],
  ["Try again in 4 days 3 hours and 2 minutes.", "2031-04-02T15:02:00Z"],
  ["Resets in 2 hr 5 min", "2031-03-29T14:05:00Z"],
  ["resets at 2031-04-01T00:00:00Z", "2031-04-01T00:00:00Z"],
  ["Claude AI usage limit reached|1940000000", "2031-06-23T16:53:20Z"],
  ["5-hour limit reached · resets 4pm (Europe/Paris)", "2031-03-29T15:01:00Z"],
  // Tomorrow, by when the clocks have gone forward.
  ["resets 9:30am (Europe/Paris)", "2031-03-30T07:31:00Z"],
  ["resets 11:50 UTC", "2031-03-29T11:51:00Z"],
  ["resets Jan 2 at 12am (Asia/Kolkata)", "2032-01-01T18:31:00Z"],
])("reads the reset time in %j", ([text, time]) => {
  expect(resetTimeIn(text, NOW)).toBe(Date.parse(time));
});

test.for(["connection reset 3 times", "retry in 5 steps", "try again later"])(
  "finds no time in %j",
  (text) => expect(resetTimeIn(text, NOW)).toBeUndefined(),
);

test("gives a time or nothing, whatever the words", () => {
  const words = "resets|in|at|4|99:99|pm|Feb 31,|2031|(No/Where)|(UTC)|days".split("|");
  const property = fc.property(fc.array(fc.constantFrom(...words)), (parts) => {
    expect(resetTimeIn(`resets ${parts.join(" ")}`, NOW)).not.toBeNaN();
  });
  fc.assert(property, { seed: 6 });
});

test.for([
  ["You've hit your Sonnet weekly limit", "usage-limit"],
  ["You're out of extra usage", "usage-limit"],
  ["The well is dry. It resets 4pm", "usage-limit"],
  ["Context limit reached", "crashed"],
  ["There is no model called opus-9", "crashed"],
])("%j, with no status, is %s", ([text, kind]) => {
  expect(failureOfApiError({ text }).kind).toBe(kind);
});
