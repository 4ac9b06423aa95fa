// The wording that all formats of a run's report share.

import type { Need, ReportedStep, RunReport } from "../../queries/report.ts";
import type { Grade } from "../../rules/verification.ts";
import { clipOutput } from "../../text/check-output.ts";
import { count } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { printable } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import { tallyText } from "../style.ts";

export const GRADES: Record<Grade, string> = {
  checked: "one of its own checks went from red to green",
  suite: "it broke no check that already passed",
  judgment: "no check proves it, so read the commit",
};

export const NEEDS: Record<Need["kind"], string> = {
  failure: "failed",
  question: "question",
  approval: "approval",
  "test-edit": "test edit",
  unproved: "lacks proof",
};

/** Cleans text from a plan, an agent or a check, and shortens it to about `limit` characters. */
export const excerpt = (text: string, limit = 4000) => clipOutput(printable(text).trimEnd(), limit);

export function gradesIn({ grades }: RunReport): Grade[] {
  return (Object.keys(GRADES) as Grade[]).filter((grade) => grades[grade]);
}

export function verifiedText(report: RunReport): string {
  return tallyText(report, report.states.completed ?? 0, report.states.failed ?? 0, report.total);
}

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

/** Says how many attempts the total cost leaves out. Returns null if it leaves out none. */
export function unpricedText({ costUsd, unpricedAttempts }: RunReport): string | null {
  return costUsd !== null && unpricedAttempts > 0
    ? `Leaves out ${count(unpricedAttempts, "attempt")} with no price.`
    : null;
}

/** The reason for the run's state, or null if an item under "Needs a person" already gives it. */
export function reasonBeyondNeeds({ reason, needs }: RunReport): string | null {
  const said = needs.some(({ step }) => reason?.startsWith(`Step ${step} `));
  return said ? null : reason;
}

/** The warnings that a reader should see before trusting the grades. */
export function cautionsOf({ warnings, red, allowedEdits, steps }: RunReport): string[] {
  return [
    ...warnings,
    ...red.map((check) => `The plan-wide check \`${check}\` was still red at the last landing.`),
    ...allowedEdits.map(
      ({ step, path }) => `${step} changed the existing test ${path}, as --test-edits allows.`,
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

/** Formats a time in UTC, since the report's reader may be in any time zone. */
export const formatUtc = (at: number) =>
  `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
