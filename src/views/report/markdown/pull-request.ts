// The title and body of a run's pull request.
import type { RunReport } from "../../../queries/report.ts";
import { closingLines } from "../../../rules/closing.ts";
import { plainTitle } from "./escape.ts";
import { BODY_BYTES, MIN_REPORT_BYTES, markdownReport } from "./run.ts";

const START_MARKER = "<!-- proctor's report: each run rewrites it -->";
const END_MARKER = "<!-- end of proctor's report -->";
const GITHUB_LIMIT = 65_536;

export function pullRequestTitle({ title, plan }: RunReport): string {
  return plainTitle(title ?? `Carry out ${plan}`);
}

/**
 * Replaces the report in a pull request's body, keeping what people wrote around it. The outermost
 * markers are used, since the report itself may quote a marker.
 */
export function pullRequestBody(report: RunReport, old: string): string {
  const [from, to] = [old.indexOf(START_MARKER), old.lastIndexOf(END_MARKER)];
  const [before, after] =
    from >= 0 && to > from
      ? [old.slice(0, from), old.slice(to + END_MARKER.length)]
      : [old && `${old}\n\n`, ""];
  const closing = closingLines(report.steps);
  const start = closing ? `${START_MARKER}\n\n${closing}` : START_MARKER;
  const around = (text: string) => `${before}${start}\n\n${text}\n${END_MARKER}${after}`;
  const room = Math.min(BODY_BYTES, GITHUB_LIMIT - around("").length);
  return around(
    room < MIN_REPORT_BYTES
      ? "There is no room here for the report; see `proctor report`.\n"
      : markdownReport(report, room),
  );
}
