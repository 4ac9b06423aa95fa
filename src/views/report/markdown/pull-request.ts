// The title and body of a run's pull request.
import type { RunReport } from "../../../queries/report.ts";
import { plainTitle } from "./escape.ts";
import { BODY_BYTES, LEAST_BYTES, markdownReport } from "./run.ts";

const OPENS = "<!-- proctor's report: each run rewrites it -->";
const CLOSES = "<!-- end of proctor's report -->";
const GITHUB_LIMIT = 65_536;

export function pullRequestTitle({ title, plan }: RunReport): string {
  return plainTitle(title ?? `Carry out ${plan}`);
}

/**
 * Replaces the report in a pull request's body, keeping what people wrote around it. The outermost
 * markers are used, since the report itself may quote a marker.
 */
export function pullRequestBody(report: RunReport, old: string): string {
  const [from, to] = [old.indexOf(OPENS), old.lastIndexOf(CLOSES)];
  const [before, after] =
    from >= 0 && to > from
      ? [old.slice(0, from), old.slice(to + CLOSES.length)]
      : [old && `${old}\n\n`, ""];
  const around = (text: string) => `${before}${OPENS}\n\n${text}\n${CLOSES}${after}`;
  const room = Math.min(BODY_BYTES, GITHUB_LIMIT - around("").length);
  return around(
    room < LEAST_BYTES
      ? "There is no room here for the report; see `proctor report`.\n"
      : markdownReport(report, room),
  );
}
