// Renders an audit's findings as Markdown, for the summary page of a CI job.

import type { AuditFinding } from "../../../actions/audit.ts";
import { proofText } from "../../../rules/proof-summary.ts";
import { count, short } from "../../../text/clip.ts";
import { exceptHidden, notedProofText } from "../../audit.ts";
import { codeBlock, codeSpan, tableRow } from "./escape.ts";
import { fitWithin, MARKS, paragraphs } from "./parts.ts";

export function markdownAudit(findings: AuditFinding[], maxBytes: number): string {
  const failed = findings.filter(({ fault }) => fault);
  if (findings.length === 0) return "## Audit: the branch has no commits since its base\n";
  const faults = failed.map(({ id, subject, fault, output }) =>
    paragraphs(
      `${MARKS.failed} ${short(id)} ${codeSpan(subject)}`,
      codeBlock(`${fault}\n${output}`, 2000),
    ),
  );
  const rows = findings.map(({ id, subject, fault, results, receipt, noted, notRun }) =>
    tableRow([
      `${MARKS[fault ? "failed" : "completed"]} ${short(id)}`,
      codeSpan(subject, 100),
      [
        count(results.length, "check"),
        ...(noted ? [`noted as ${proofText(noted)}`] : []),
        ...notRun.map((check) => `not run: ${codeSpan(check, 80)}`),
        ...(receipt?.red ?? []).map((check) => `known to be red: ${codeSpan(check, 80)}`),
      ].join("; "),
    ]),
  );
  return `${paragraphs(
    failed.length > 0
      ? `## ${MARKS.failed} Audit failed: ${failed.length} of ${count(findings.length, "commit")}`
      : `## ${MARKS.completed} Audit passed: ${count(findings.length, "commit")}, each with a receipt whose checks pass again${exceptHidden(findings)}`,
    failed.length === 0 && notedProofText(findings),
    failed.length > 0 && fitWithin(maxBytes / 2, faults, "\n\n"),
    `${tableRow(["Commit", "Subject", "Ran"])}\n|---|---|---|\n${fitWithin(maxBytes / 2, rows, "\n")}`,
  )}\n`;
}
