// The wording that all formats of a run's report share.

import type { Decision } from "../../queries/account.ts";
import type { Need, ReportedStep, RunReport } from "../../queries/report.ts";
import { landedText } from "../../rules/proof-summary.ts";
import { NO_FILE } from "../../rules/review.ts";
import { otherCostText, stepRemarks, unpricedText } from "../../rules/wording.ts";
import { clipOutput } from "../../text/check-output.ts";
import { formatDuration } from "../../text/duration.ts";
import { printable } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";

export const DECISIONS: Record<Decision["kind"], string> = {
  answer: "Answered",
  note: "Left a note for",
  correction: "Corrected",
  rejection: "Rejected",
  approval: "Approved",
  skip: "Skipped",
  cancellation: "Canceled",
};

/** Marks an agent's words, which proctor has not verified. */
export const AGENT_SAYS = "Its agent says:";

export const capitalised = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** Cleans text from a plan, an agent or a check, and shortens it to about `limit` characters. */
export const excerpt = (text: string, limit = 4000) => clipOutput(printable(text).trimEnd(), limit);

export const tallyText = ({ proofs, total }: RunReport) => landedText(proofs, total);

/** A step's text, or an empty string if it is one line that its title and checks already cover. */
export function beyondTitle({ title, text }: { title: string; text: string }): string {
  return text.trim().includes("\n") || title.endsWith("…") ? text : "";
}

export function describeNeed(need: Need): string {
  return need.kind === "approval"
    ? beyondTitle(need) || "It may not start until a person approves."
    : need.text;
}

export function commandFor({ kind, step }: Need, { runFlag }: RunReport): string {
  const id = quote(step);
  const commands = {
    failure: `log ${id}`,
    question: `answer ${id} "…"`,
    approval: `approve ${id}`,
    "test-edit": "review",
    unproved: "review",
  };
  return `proctor ${commands[kind]}${runFlag}`;
}

/** What the total cost leaves out, and what it holds beyond the steps. Empty if nothing. */
export const costNotes = (report: RunReport) =>
  [unpricedText(report), otherCostText(report)].filter(Boolean).join(" ");

/** The reason for the run's state, or null if an item under "Needs a person" already gives it. */
export function reasonBeyondNeeds({ reason, reasonStep, needs }: RunReport): string | null {
  return needs.some(({ step }) => step === reasonStep) ? null : reason;
}

/** The warnings that a reader should see before trusting the result. */
export function cautionsOf({ warnings, red, allowedEdits, steps }: RunReport): string[] {
  return [
    ...warnings,
    ...red.map((check) => `The plan-wide check \`${check}\` was still red at the last landing.`),
    ...allowedEdits.map(
      ({ step, path }) =>
        `${step} changed ${path === NO_FILE ? "which tests run" : `the existing test ${path}`}, as --test-edits allows.`,
    ),
    ...steps.flatMap((step) =>
      stepRemarks(step).flatMap(({ about, text }) =>
        about === "branch" ? `${step.id}: ${text}` : [],
      ),
    ),
    ...steps.flatMap(({ id, flaky }) =>
      flaky.map((check) => `\`${check}\` both failed and passed on the commit of ${id}.`),
    ),
  ];
}

export function resultText(
  result:
    | ReportedStep["receipts"][number]["checks"][number]
    | ReportedStep["tries"][number]["measured"][number],
): string {
  const { passed, exitCode, flaky, durationMs } = result;
  const verdict = passed ? "passed" : exitCode ? `failed, exit ${exitCode}` : "failed";
  return `${verdict}${flaky ? ", flaky" : ""} · ${formatDuration(durationMs)}`;
}
