// Renders a run's report as Markdown, for a pull request's body or the summary page of a CI job.
import type { Need, ReportedStep, RunReport } from "../../../queries/report.ts";
import { count, grouped, short } from "../../../text/clip.ts";
import { formatCost } from "../../../text/cost.ts";
import { headlineOf, spendText } from "../../style.ts";
import {
  cautionsOf,
  commandFor,
  describeNeed,
  GRADES,
  gradesIn,
  NEEDS,
  reasonBeyondNeeds,
  unpricedText,
  verifiedText,
} from "../wording.ts";
import { codeBlock, codeSpan, tableRow } from "./escape.ts";
import { bytes, FRAME_BYTES, fitWithin, MARKS, paragraphs } from "./parts.ts";

/**
 * The default size limit of a report. GitHub allows a body of 65,536 characters, and the difference
 * is left for people's own text.
 */
export const BODY_BYTES = 60_000;
/** The smallest `maxBytes` within which a report is sure to stay. */
export const LEAST_BYTES = 16_000;

/** The table of steps is collapsed when it has more rows than this. */
const UNFOLDED = 30;

/** Renders the report in at most `maxBytes`. Items that do not fit are replaced by their count. */
export function markdownReport(report: RunReport, maxBytes = BODY_BYTES): string {
  const { needs, steps } = report;
  const top = overview(report, maxBytes);
  const end = footer(report, maxBytes);
  const room = maxBytes - bytes(top + end);
  const asks = needs.map((need) => needText(need, report));
  const needed =
    needs.length > 0 ? `### Needs a person\n\n${fitWithin(room / 2, asks, "\n\n")}` : "";
  const table = stepTable(steps, room - bytes(needed));
  const listed =
    steps.length > UNFOLDED
      ? `<details><summary>${count(steps.length, "step")}</summary>\n\n${table}\n\n</details>`
      : `### Steps\n\n${table}`;
  return `${paragraphs(top, needed, listed, end)}\n`;
}

function overview(report: RunReport, maxBytes: number): string {
  const { state, needs, grades } = report;
  const proof = gradesIn(report).map((grade) => `${grouped(grades[grade] ?? 0)} ${grade}`);
  const reason = reasonBeyondNeeds(report);
  const cautions = cautionsOf(report).map((text) => `- ⚠️ ${codeSpan(text, 400)}`);
  return paragraphs(
    `## ${MARKS[state]} ${headlineOf(report)[0]}: ${verifiedText(report)}`,
    [
      `- **Landed:** ${proof.join(", ") || "nothing"}`,
      `- **Needs a person:** ${needs.length > 0 ? count(needs.length, "item") : reason && state !== "canceled" ? "see below" : "nothing"}`,
      `- **Cost:** ${spendText(report).replace("cost ", "")}${unpricedText(report) ? `. ${unpricedText(report)}` : ""}`,
    ].join("\n"),
    reason && codeBlock(reason, maxBytes / 30),
    cautions.length > 0 && `### Cautions\n\n${fitWithin(maxBytes / 10, cautions, "\n")}`,
  );
}

function needText(need: Need, report: RunReport): string {
  const { kind, title, files, output } = need;
  const said = [files.join(", "), describeNeed(need)].filter(Boolean).join("\n");
  return paragraphs(
    `${MARKS[kind === "failure" ? "failed" : "input-required"]} ` +
      `**${NEEDS[kind]}** ${codeSpan(title)} · ` +
      `next: ${codeSpan(commandFor(need, report), 1000)}`,
    said && codeBlock(said, 1000),
    output && `<details><summary>Output</summary>\n\n${codeBlock(output, 2000)}\n\n</details>`,
  );
}

function stepTable(steps: ReportedStep[], maxBytes: number): string {
  const head = `${tableRow(["Step", "Result", "Own checks", "Commit", "Attempts", "Cost"])}\n|---|---|---|---|--:|--:|`;
  const rowOf = ({
    title,
    state,
    grade,
    review,
    checks,
    commit,
    attempts,
    costUsd,
  }: ReportedStep) =>
    tableRow([
      codeSpan(title, 100),
      `${review.length > 0 ? MARKS["input-required"] : grade === "judgment" ? "👀" : MARKS[state]} ${grade ?? state.replace("input-required", "waiting")}${review.length > 0 ? ", test edit to review" : ""}`,
      [
        ...checks.slice(0, 3).map((check) => codeSpan(check, 80)),
        ...(checks.length > 3 ? [`and ${checks.length - 3} more`] : []),
      ].join(", "),
      // The hash is not written as code, so that GitHub links it to the commit.
      commit ? short(commit) : state === "completed" ? "no change" : "",
      attempts > 0 ? String(attempts) : "",
      costUsd === null ? "" : formatCost(costUsd),
    ]);
  const rows = steps.map(rowOf);
  if (bytes(rows.join("\n")) <= maxBytes - FRAME_BYTES) return [head, ...rows].join("\n");
  // Not every row fits, so drop the least interesting first: checked, pending or skipped steps.
  const isRoutine = ({ state, grade, review }: ReportedStep) =>
    Number(
      review.length === 0 && (grade === "checked" || state === "pending" || state === "skipped"),
    );
  return `${head}\n${fitWithin(maxBytes, steps.toSorted((a, b) => isRoutine(a) - isRoutine(b)).map(rowOf), "\n")}`;
}

function footer(report: RunReport, maxBytes: number): string {
  const { run, plan, branch, base, tip, checks, finalChecks } = report;
  const lines = [
    ...gradesIn(report).map((grade) => `- **${grade}**: ${GRADES[grade]}.`),
    ...(checks.length > 0 ? [] : ["- There was no plan-wide check."]),
    ...checks.map((check) => `- Every landing must pass ${codeSpan(check)}.`),
    ...finalChecks.map((check) => `- The final tip must pass ${codeSpan(check)}.`),
  ];
  return paragraphs(
    "### How it was proved",
    fitWithin(maxBytes / 10, lines, "\n"),
    `Proctor's run ${codeSpan(run)} of ${codeSpan(plan)}, ` +
      `on ${codeSpan(branch)} at ${short(tip)}.` +
      (tip === base
        ? ""
        : " To run each commit's checks " +
          `again: ${codeSpan(`proctor audit ${short(tip)} --base ${short(base)}`)}`),
  );
}
