// The terminal output of `proctor audit`.

import type { AuditedCommit, AuditFinding } from "../actions/audit.ts";
import type { Check } from "../plan/plan.ts";
import { distinct } from "../rules/checks.ts";
import { landedText, proofText, tallyProof } from "../rules/proof-summary.ts";
import { count, oneLine, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { promisedBy } from "../verify/audit.ts";
import { indent, lastLines, mark, type Paint } from "./style.ts";

interface AuditChoices {
  more: Check[];
  setup: string | undefined;
  sandboxed: boolean;
}

/** The warning that lists the commands an audit is about to run. Empty if it will run none. */
export function auditPreamble(
  commits: AuditedCommit[],
  { more, setup, sandboxed }: AuditChoices,
): string {
  const receipts = commits.flatMap(({ receipt }) => receipt ?? []);
  const checks = distinct([...receipts.flatMap(promisedBy), ...more]).flatMap((check) =>
    check.kind === "command" ? check.command : [],
  );
  if (receipts.some(({ hidden }) => hidden))
    checks.push("(hidden checks, if this machine has them)");
  if (receipts.length === 0 || checks.length === 0) return "";
  const commands = [
    ...new Set(receipts.flatMap((receipt) => (setup ?? receipt.setup) || [])),
    ...checks,
  ];
  const how = sandboxed ? "in a sandbox" : "as you, with no sandbox";
  return (
    `This runs the branch's code ${how}, through these commands from its receipts and your ` +
    `flags:\n${indent(printable(commands.join("\n")), 2)}\n\n`
  );
}

export function auditLine(
  { id, subject, receipt, noted, fault, output, results, notRun }: AuditFinding,
  paint: Paint,
): string {
  const remarks = [
    count(results.length, "check"),
    ...(noted ? [`noted as ${proofText(noted)}`] : []),
    ...notRun.map((check) => `not run: ${oneLine(check, 60)}`),
    ...(receipt?.red ?? []).map((command) => `known to be red: ${oneLine(command, 60)}`),
  ];
  const head = `${mark(paint, fault ? "failed" : "completed")} ${short(id)} ${oneLine(printable(subject), 70)}`;
  return fault
    ? `${head}\n${indent(printable(`${fault}\n${lastLines(output)}`.trim()))}\n`
    : `${head}  ${paint("dim", printable(remarks.join("; ")))}\n`;
}

/** What the commits' git notes say of their proof, which an audit does not measure. */
export function notedProofText(findings: AuditFinding[]): string {
  const noted = findings.flatMap(({ noted }) => noted ?? []);
  const limit = "An audit does not try proof again";
  if (noted.length === 0) return `${limit}, and no git note here records it.`;
  const without = findings.length - noted.length;
  const rest = without > 0 ? ` There is no note on ${count(without, "commit")}.` : "";
  return `${limit}. The git notes say ${landedText(tallyProof(noted))}.${rest}`;
}

/** Ends the sentence that says that all checks pass, so that it claims only what was run. */
export function exceptHidden(findings: AuditFinding[]): string {
  const { size } = new Set(findings.flatMap(({ notRun }) => notRun));
  return size > 0 ? `, except for ${count(size, "hidden check")} that cannot be run here` : "";
}

export function auditVerdict(findings: AuditFinding[], paint: Paint): string {
  const failed = findings.filter(({ fault }) => fault);
  if (findings.length === 0)
    return "The branch has no commits since its base, so there is nothing to audit.\n";
  if (failed.length === 0)
    return (
      `\n${paint("green", "Passed")}: ${count(findings.length, "commit")}, ` +
      `each with a receipt whose checks pass again${exceptHidden(findings)}.\n${notedProofText(findings)}\n`
    );
  return (
    `\n${paint("red", "Failed")}: ${failed.length} of ${count(findings.length, "commit")}, ` +
    `first ${short(failed[0]?.id ?? "")}.\n`
  );
}
