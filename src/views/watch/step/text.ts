// The text of the step screen's tabs.

import type { AttemptDetail, StepDetail, StepInRun } from "../../../queries/step.ts";
import { proofRemarks, proofText } from "../../../rules/proof-summary.ts";
import { stepMeaning, stepRemarks } from "../../../rules/wording.ts";
import { formatDuration } from "../../../text/duration.ts";
import { plain } from "../../../text/printable.ts";
import { resultText } from "../../attempt.ts";
import type { Paint } from "../../style.ts";
import { costText, formatTime, label, linesOf, quotation, sections } from "../format.ts";
import type { TextLine } from "../layout.ts";

export function attemptFacts(paint: Paint, attempt: AttemptDetail, attempts: number): string {
  const { number, agent, startedAt, returnedAt, outcome, costUsd } = attempt;
  const time =
    returnedAt === null ? `since ${formatTime(startedAt)}` : formatDuration(returnedAt - startedAt);
  const facts = [
    outcome,
    label(agent),
    label(attempt.models.join(", ")),
    time,
    costText(costUsd),
  ].filter(Boolean);
  return `attempt ${number} of ${attempts}${paint("dim", ` · ${facts.join(" · ")}`)}`;
}

export function checkLines(
  paint: Paint,
  step: StepDetail,
  attempt: AttemptDetail | undefined,
): TextLine[] {
  const { measured = [], claimed = {}, reason, detail } = attempt ?? {};
  const results = measured.flatMap((result) => [
    resultText({ ...result, check: label(result.check) }, paint),
    ...quotation(paint, result.detail ?? "", "  "),
  ]);
  const unrun = step.checks.filter((check) => !measured.some((result) => result.check === check));
  const checks = [
    ...results,
    ...unrun.map((check) => `· ${label(check)}  ${paint("dim", "no result")}`),
  ];
  const claims = Object.entries(claimed).map(
    ([key, value]) => `${key}: ${[value].flat().join(", ")}`,
  );
  const verdict = attempt?.outcome
    ? [`${attempt.outcome}${reason ? `: ${plain(reason)}` : ""}`]
    : [];
  return sections(paint, {
    "Proctor measured":
      checks.length > 0 ? checks : ["Nothing so far, and the step has no check of its own."],
    Verdict: [...verdict.flatMap(linesOf), ...quotation(paint, detail ?? "")],
    Proof:
      attempt?.outcome === "landed"
        ? [proofText(step) ?? [], proofRemarks(step)].flat().map(label)
        : [],
    "The agent claimed": quotation(paint, claims.join("\n")),
  });
}

export function textLines(paint: Paint, step: StepInRun): TextLine[] {
  const { text, notes, corrections, agentNotes } = step;
  const said = [
    ...notes,
    ...corrections.map((text) => ({ kind: "correction to all steps", text })),
  ];
  const standing = [`${stepMeaning(step)}.`, ...stepRemarks(step).map((remark) => remark.text)];
  return sections(paint, {
    "The plan says": quotation(paint, text),
    "Where it stands": quotation(paint, standing.join("\n")),
    "It was told": said.flatMap((note) => [
      paint("dim", note.kind),
      ...quotation(paint, note.text),
    ]),
    "Its agent's notes for later steps": quotation(paint, agentNotes.join("\n\n")),
  });
}
