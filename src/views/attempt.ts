// One attempt in full: what the agent was told, what it did and claimed, and what proctor measured.

import { type AttemptFiles, resultsOf } from "../queries/attempt.ts";
import type { EvidenceMessage, Report } from "../rules/claims.ts";
import { proofRemarks, proofText } from "../rules/proof-summary.ts";
import type { Attempt } from "../rules/state.ts";
import { proofStatus } from "../rules/status.ts";
import { type CheckResult, describeResolution } from "../rules/verification.ts";
import { clip, short } from "../text/clip.ts";
import { formatDuration } from "../text/duration.ts";
import { printable } from "../text/printable.ts";
import { indent, mark, type Paint, spendText } from "./style.ts";

const EXCERPT = 8000;

export function attemptText(
  attempt: Attempt,
  files: AttemptFiles,
  paint: Paint,
  full: boolean,
): string {
  const part = (title: string, body: string) =>
    `${paint("bold", title)}\n${indent(body.trimEnd() || "(nothing)", 2)}`;
  const quoted = (text: string) => printable(full ? text : clip(text, EXCERPT));
  const ofAgent = (...parts: string[]) => (attempt.byPerson ? [] : parts);
  const took =
    attempt.returnedAt === null ? [] : [formatDuration(attempt.returnedAt - attempt.startedAt)];
  const about = [
    ...[attempt.agent, ...(attempt.models?.answered ?? [])].map((name) => printable(name)),
    `from ${short(attempt.base)}`,
    ...ofAgent(...took, spendText(attempt.usage)),
  ];
  return [
    paint("cyan", `━━ ${attempt.step}, attempt ${attempt.number} (${about.join(", ")})`),
    ...ofAgent(part("Prompt", quoted(files.prompt)), part("Output", quoted(files.output))),
    part(attempt.work ? `Diff (${short(attempt.work.commit)})` : "Diff", quoted(files.diff)),
    ...ofAgent(part("The agent claimed", quoted(claimsText(files.evidence, attempt.report)))),
    ...(files.review || attempt.reviewed
      ? [part("The reviewer printed", quoted(files.review))]
      : []),
    part(
      "Proctor measured",
      resultsOf(attempt)
        .map((result) => resultText(result, paint))
        .join("\n"),
    ),
    part("Verdict", quoted(outcomeText(attempt))),
    ...(files.keptAs && attempt.end?.as !== "landed"
      ? [
          `Its work is kept as ${files.keptAs}. An unfinished step can be taken over with \`proctor open\`.`,
        ]
      : []),
  ].join("\n\n");
}

function claimsText(evidence: EvidenceMessage[], report: Report): string {
  return [
    ...evidence.map(({ messageId, data }) => `message ${messageId}: ${JSON.stringify(data)}`),
    ...Object.entries(report).map(([key, value]) => `${key}: ${[value].flat().join(", ")}`),
  ].join("\n");
}

export function resultText(
  { check, commit, passed, exitCode, durationMs, flaky }: CheckResult,
  paint: Paint,
): string {
  const facts = [
    `on ${short(commit)}`,
    ...(exitCode === null ? [] : [`exit ${exitCode}`, formatDuration(durationMs)]),
    ...(flaky ? ["flaky"] : []),
  ];
  return `${mark(paint, passed ? "completed" : "failed")} ${printable(check)}  ${paint("dim", facts.join(", "))}`;
}

function outcomeText({ end, verification }: Attempt): string {
  switch (end?.as) {
    case undefined:
      return "None yet.";
    case "landed": {
      const proof = proofStatus(verification);
      const landed = `Landed as ${short(verification?.commit ?? "")}: ${proofText(proof)}.`;
      const resolved = (verification?.resolved ?? []).map(
        (one) => `Proctor ${describeResolution(one)}.`,
      );
      return [landed, ...resolved, ...proofRemarks(proof)].join("\n");
    }
    case "asked":
      return `It asked: ${end.question.text}`;
    case "dropped":
      return `Set aside, at no cost in attempts: ${end.why}`;
    case "refused":
    case "held":
      return `${end.as === "held" ? "Held for a person" : "Refused"}. ${end.refusal.reason}\n\n${end.refusal.detail}`;
  }
}
