// Renders a run's report as JUnit XML. There is a test case for each step and one for the whole
// run, so that an unfinished run never shows as all passed.

import builder, { type XMLElement } from "xmlbuilder";
import type { ReportedStep, RunReport } from "../../queries/report.ts";
import { doubtText, proofRemarks, proofText } from "../../rules/proof-summary.ts";
import { describeEdits } from "../../rules/review.ts";
import type { StepState } from "../../rules/step-state.ts";
import { stepRemarks } from "../../rules/wording.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { cautionsOf, excerpt, resultText, tallyText } from "./wording.ts";

interface JunitCase {
  name: string;
  durationMs: number;
  /** Why the test case did not pass, or null if it did. */
  outcome: { as: "failure" | "error" | "skipped"; message: string; detail?: string | null } | null;
  properties: Record<string, string | number | null>;
  output: string[];
}

const NOT_LANDED: Record<Exclude<StepState, "completed" | "failed">, string> = {
  pending: "Not landed: no agent is at work on it.",
  submitted: "Not landed yet: an agent is starting.",
  working: "Not landed yet: an agent or the checks are at work.",
  "input-required": "Waits for a person.",
  canceled: "Canceled.",
  skipped: "Skipped: not run.",
};

const line = (text: string) => oneLine(printable(text), 500);
const seconds = (ms: number) => (Math.max(0, ms) / 1000).toFixed(3);

export function junitReport(report: RunReport): string {
  const { run, plan, state, branch, base, tip, costUsd, tokens } = report;
  const cases = [...report.steps.map(stepCase), runCase(report)];
  const ending = (as: string) => cases.filter(({ outcome }) => outcome?.as === as).length;
  const time = seconds(cases.reduce((sum, { durationMs }) => sum + durationMs, 0));
  const totals = {
    tests: cases.length,
    failures: ending("failure"),
    errors: ending("error"),
    time,
  };

  const root = builder.create("testsuites", { encoding: "UTF-8", invalidCharReplacement: "�" });
  const suite = root.att({ name: "proctor", ...totals }).ele("testsuite", {
    name: line(plan),
    ...totals,
    skipped: ending("skipped"),
    timestamp: new Date(report.startedAt).toISOString().slice(0, 19),
  });
  addProperties(suite, { run, state, branch, base, tip, costUsd, tokens });
  for (const { name, durationMs, outcome, properties, output } of cases) {
    const element = suite.ele("testcase", {
      name: line(name),
      classname: line(plan),
      time: seconds(durationMs),
    });
    addProperties(element, properties);
    if (outcome)
      element.ele(
        outcome.as,
        { message: line(outcome.message) },
        outcome.detail ? excerpt(outcome.detail) : undefined,
      );
    if (output.length > 0) element.ele("system-out", {}, excerpt(output.join("\n")));
  }
  return `${root.end({ pretty: true })}\n`;
}

function addProperties(element: XMLElement, properties: JunitCase["properties"]): void {
  const list = element.ele("properties");
  for (const [name, value] of Object.entries(properties))
    if (value !== null) list.ele("property", { name, value: line(String(value)) });
}

function stepCase(step: ReportedStep): JunitCase {
  const { id, title, state, grade, proof, doubts, commit, attempts, costUsd, durationMs, tries } =
    step;
  return {
    name: `${id}: ${title}`,
    durationMs,
    outcome: outcomeOf(step),
    properties: { state, grade, proof, doubts: proof && doubts.length, commit, attempts, costUsd },
    output: [
      ...(proof ? [`Landed: ${proofText(step)}.`, ...proofRemarks(step)] : []),
      ...(tries.at(-1)?.measured ?? []).map((result) => `${result.check}: ${resultText(result)}`),
    ],
  };
}

function outcomeOf(step: ReportedStep): JunitCase["outcome"] {
  const { state, reason, output, review } = step;
  if (state === "failed")
    return { as: "failure", message: reason ?? "Failed.", detail: output ?? reason };
  if (step.broken) {
    const message = stepRemarks(step).find(({ about }) => about === "branch")?.text ?? "";
    return { as: "failure", message, detail: message };
  }
  if (state !== "completed")
    return { as: "skipped", message: `${NOT_LANDED[state]} ${reason ?? ""}` };
  if (step.awaitsProofReview)
    return { as: "skipped", message: `Landed, but waits for a person: ${proofText(step)}.` };
  if (review.length === 0) return null;
  return {
    as: "skipped",
    message: `Landed, but its edits to tests wait for a person: ${describeEdits(review)}`,
  };
}

function runCase(report: RunReport): JunitCase {
  const { state, reason } = report;
  const message = reason ?? "The run is still going.";
  const doubts = report.steps.flatMap(({ id, doubts }) =>
    doubts.map((doubt) => `${id}: ${doubtText(doubt)}`),
  );
  return {
    name: "The run completed, and its final tip passed",
    durationMs: 0,
    outcome:
      state === "completed"
        ? null
        : { as: state === "failed" ? "failure" : "error", message, detail: message },
    properties: { state },
    output: [`${tallyText(report)}.`, ...cautionsOf(report), ...doubts],
  };
}
