// Renders a run's report as Markdown, for a pull request's body or the summary page of a CI job.

import type { Need, ReportedStep, RunReport } from "../../../queries/report.ts";
import {
  PROOF_MEANINGS,
  PROOF_WORDS,
  proofStateOf,
  proofStatesIn,
  proofText,
} from "../../../rules/proof-summary.ts";
import { NEED_WORDS } from "../../../rules/wording.ts";
import { count, short } from "../../../text/clip.ts";
import { formatCost } from "../../../text/cost.ts";
import { footprintText } from "../../footprint.ts";
import { headlineOf, spendText } from "../../style.ts";
import {
  cautionsOf,
  commandFor,
  costNotes,
  describeNeed,
  reasonBeyondNeeds,
  tallyText,
} from "../wording.ts";
import { accountText } from "./account.ts";
import { branchReviewSection } from "./branch-review.ts";
import { codeBlock, codeSpan, tableRow } from "./escape.ts";
import { bytes, FRAME_BYTES, fitWithin, MARKS, paragraphs } from "./parts.ts";

/**
 * The default size limit of a report. GitHub allows a body of 65,536 characters, and the difference
 * is left for people's own text.
 */
export const BODY_BYTES = 60_000;
/** The smallest `maxBytes` within which a report is sure to stay. */
export const MIN_REPORT_BYTES = 16_000;

/** The table of steps is collapsed when it has more rows than this. */
const MAX_UNCOLLAPSED_ROWS = 30;

/** The most that the account may take of the room which it shares with the table of steps. */
const ACCOUNT_SHARE = 0.7;

/** Renders the report in at most `maxBytes`. Items that do not fit are replaced by their count. */
export function markdownReport(report: RunReport, maxBytes = BODY_BYTES): string {
  const { needs, steps } = report;
  const top = overview(report, maxBytes);
  const end = paragraphs(branchReviewSection(report, maxBytes / 6), footer(report, maxBytes));
  const room = maxBytes - bytes(top + end);
  const asks = needs.map((need) => needText(need, report));
  const needed =
    needs.length > 0 ? `### Needs a person\n\n${fitWithin(room / 3, asks, "\n\n")}` : "";
  const account = accountText(report.account, (room - bytes(needed)) * ACCOUNT_SHARE);
  const table = stepTable(steps, room - bytes(needed + account));
  const listed =
    steps.length > MAX_UNCOLLAPSED_ROWS
      ? `<details><summary>${count(steps.length, "step")}</summary>\n\n${table}\n\n</details>`
      : `### Steps\n\n${table}`;
  return `${paragraphs(top, account, needed, listed, end)}\n`;
}

function overview(report: RunReport, maxBytes: number): string {
  const { state, needs } = report;
  const { total } = report.account;
  const reason = reasonBeyondNeeds(report);
  const cautions = cautionsOf(report).map((text) => `- ⚠️ ${codeSpan(text, 400)}`);
  return paragraphs(
    `## ${MARKS[state]} ${headlineOf(report)[0]}. ${tallyText(report)}`,
    [
      ...(total?.length ? [`- **Footprint:** ${footprintText(total)}`] : []),
      `- **Needs a person:** ${needs.length > 0 ? count(needs.length, "item") : report.isStuck ? "see below" : "nothing"}`,
      `- **Cost:** ${spendText(report).replace("cost ", "")}${costNotes(report) ? `. ${costNotes(report)}` : ""}`,
      ...(report.models.length > 0
        ? [`- **Answered by:** ${report.models.map((model) => codeSpan(model)).join(", ")}`]
        : []),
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
      `**${NEED_WORDS[kind]}** ${codeSpan(title)} · ` +
      `next: ${codeSpan(commandFor(need, report), 1000)}`,
    said && codeBlock(said, 1000),
    output && `<details><summary>Output</summary>\n\n${codeBlock(output, 2000)}\n\n</details>`,
  );
}

function stepTable(steps: ReportedStep[], maxBytes: number): string {
  const head = `${tableRow(["Step", "Result", "Own checks", "Commit", "Attempts", "Cost"])}\n|---|---|---|---|--:|--:|`;
  const rowOf = (step: ReportedStep) => {
    const { title, state, checks, commit, attempts, costUsd } = step;
    return tableRow([
      codeSpan(title, 100),
      resultCell(step),
      [
        ...checks.slice(0, 3).map((check) => codeSpan(check, 80)),
        ...(checks.length > 3 ? [`and ${checks.length - 3} more`] : []),
      ].join(", "),
      // The hash is not written as code, so that GitHub links it to the commit.
      commit ? short(commit) : state === "completed" ? "no change" : "",
      attempts > 0 ? String(attempts) : "",
      costUsd === null ? "" : formatCost(costUsd),
    ]);
  };
  const rows = steps.map(rowOf);
  if (bytes(rows.join("\n")) <= maxBytes - FRAME_BYTES) return [head, ...rows].join("\n");
  // Not every row fits, so drop the least interesting first: proved, pending or skipped steps.
  const isRoutine = (step: ReportedStep) =>
    Number(
      step.review.length === 0 &&
        (isCleanlyProved(step) || step.state === "pending" || step.state === "skipped"),
    );
  return `${head}\n${fitWithin(maxBytes, steps.toSorted((a, b) => isRoutine(a) - isRoutine(b)).map(rowOf), "\n")}`;
}

const isCleanlyProved = (step: ReportedStep) =>
  proofStateOf(step) === "proved" && step.doubts.length === 0;

function resultCell(step: ReportedStep): string {
  const { state, review, proofNote } = step;
  const proof = proofText(step);
  const words = proof ?? state.replace("input-required", "waiting");
  if (review.length > 0) return `${MARKS["input-required"]} ${words}, test edit to review`;
  if (step.awaitsProofReview) return `${MARKS["input-required"]} ${words}, to review`;
  if (step.broken) return `${MARKS.failed} ${words}`;
  const mark = proof && !isCleanlyProved(step) ? "👀" : MARKS[state];
  return `${mark} ${words}${proofNote ? `: ${codeSpan(proofNote)}` : ""}`;
}

function footer(report: RunReport, maxBytes: number): string {
  const { run, plan, branch, base, tip, checks, finalChecks } = report;
  const lines = [
    ...proofStatesIn(report.proofs).map(
      (state) => `- **${PROOF_WORDS[state]}**: ${PROOF_MEANINGS[state]}.`,
    ),
    ...(checks.length > 0 ? [] : ["- There was no plan-wide check."]),
    ...checks.map((check) => `- Every landing must pass ${codeSpan(check)}.`),
    ...finalChecks.map((check) => `- The final tip must pass ${codeSpan(check)}.`),
    ...report.resolved.map(
      ({ path, how, steps }) =>
        `- Proctor merged ${codeSpan(path)} for ${count(steps.length, "step")}, before the checks ran: ${how}.`,
    ),
  ];
  return paragraphs(
    "### How it was checked",
    fitWithin(maxBytes / 10, lines, "\n"),
    `Proctor's run ${codeSpan(run)} of ${codeSpan(plan)}, ` +
      `on ${codeSpan(branch)} at ${short(tip)}.` +
      (tip === base
        ? ""
        : " To run each commit's checks " +
          `again: ${codeSpan(`proctor audit ${short(tip)} --base ${short(base)}`)}`),
  );
}
