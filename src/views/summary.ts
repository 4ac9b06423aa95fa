// The summary that ends a run and that `proctor status` prints: the run's state, the reason for it,
// and the commands to try next.

import type { Footprint } from "../git/footprint.ts";
import type { MergePreview } from "../git/merge-preview.ts";
import {
  branchReviewText,
  openFindingsText,
  outcomeText,
  roundsUsed,
} from "../rules/branch-review.ts";
import { landedText, proofText, tallyProof } from "../rules/proof-summary.ts";
import { pullText } from "../rules/pull.ts";
import { describeEdits } from "../rules/review.ts";
import { type RunState, recordOf } from "../rules/state.ts";
import type { RunStatus, StepStatus } from "../rules/status.ts";
import { otherCostText, stepRemarks } from "../rules/wording.ts";
import { clip, count, few, oneLine, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { footprintText } from "./footprint.ts";
import { headlineOf, indent, lastLines, type Paint, spendText, stepMark } from "./style.ts";

/** A closing summary of a longer plan lists only the steps that need attention. */
const MAX_STEPS_LISTED_IN_FULL = 30;
const ROUNDS_FLAG = / --review-rounds[ =]\d+(?= |$)/g;

interface SummaryOptions {
  mergePreview: MergePreview | null;
  /** What the run's branch changes. */
  footprint?: Footprint | null;
  paint: Paint;
  everyStep: boolean;
  /** ` --run PLAN` where the repository has other runs, else nothing. */
  runFlag: string;
  /** The command that resumes the run. */
  resumeCommand?: string;
}

export function summaryText(state: RunState, status: RunStatus, options: SummaryOptions): string {
  const { paint, everyStep } = options;
  const { steps } = status;
  const listed =
    everyStep || steps.length <= MAX_STEPS_LISTED_IN_FULL
      ? steps
      : steps.filter(
          (step) =>
            step.reason ??
            step.review[0] ??
            step.doubts[0] ??
            step.broken ??
            step.awaitsProofReview,
        );
  const widths = {
    id: widthOf(
      listed.map(({ id }) => id),
      40,
    ),
    title: widthOf(listed.map(titleOf), 60),
  };
  const [headline, colour] = headlineOf(status);
  const isClosed = status.merged && status.state === "completed";
  const allowed = state.edits
    .filter(({ status }) => status === "listed")
    .map(({ path, landing }) => `${describeEdits([path])} (${landing.step})`);
  const unpriced =
    status.costUsd !== null && status.unpricedAttempts > 0
      ? `, and ${count(status.unpricedAttempts, "attempt")} of unknown cost`
      : "";
  // The footprint starts at the run's base, which holds any work that was merged.
  const scope = state.landings.some(({ merged }) => merged)
    ? "Beyond what was merged earlier"
    : "In all";
  const commands = nextCommands(state, status, options);
  const commandWidth = widthOf(
    commands.map(([command]) => command),
    48,
  );

  const paragraphs = [
    listed.map((step) => stepText(state, step, widths, paint)),
    branchReviewLines(status),
    [
      `${paint(colour, paint("bold", headline))} ${isClosed ? "from" : "on"} ${status.branch} ` +
        `(${spendText(status)}${unpriced}).`,
      `${landedText(tallyProof(steps), steps.length)}.`,
      ...[otherCostText(status) ?? []].flat(),
      ...(options.footprint?.length ? [`${scope}, ${footprintText(options.footprint)}.`] : []),
      ...(status.models.length > 0 ? [printable(`Answered by ${status.models.join(", ")}.`)] : []),
      ...(status.pull
        ? [printable(`Pull request ${pullText(status.pull)}, when last seen: ${status.pull.url}`)]
        : []),
      ...(status.reason ? [printable(status.reason)] : []),
      ...(allowed.length > 0
        ? [printable(`Existing tests were changed, as --test-edits allows: ${allowed.join(", ")}`)]
        : []),
      ...status.warnings.map((warning) => `${paint("yellow", "!")} ${printable(warning)}`),
      ...(status.merged && !isClosed ? ["What it landed has been merged."] : []),
      ...(status.merged ? [] : mergePreviewLines(options.mergePreview, status)),
    ],
    commands.map(
      ([command, why]) =>
        `  ${paint("bold", printable(command).padEnd(commandWidth))}  ${paint("dim", `# ${why}`)}`,
    ),
  ];
  return `${paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n")}\n`;
}

function widthOf(column: string[], limit: number): number {
  return column.reduce((most, cell) => Math.min(limit, Math.max(most, cell.length)), 0);
}

function titleOf({ title }: StepStatus): string {
  return oneLine(printable(title), 60);
}

function stepText(
  state: RunState,
  step: StepStatus,
  widths: { id: number; title: number },
  paint: Paint,
): string {
  const facts = [
    proofText(step) ?? step.state,
    ...(step.awaitsProofReview ? ["waits for review"] : []),
    ...(step.commit ? [short(step.commit)] : []),
    ...(step.attempts > 1 ? [count(step.attempts, "attempt")] : []),
    ...(step.costUsd === null ? [] : [spendText({ costUsd: step.costUsd, tokens: null })]),
  ];
  const output = step.state === "failed" ? recordOf(state, step.id).refusal?.detail.trim() : "";
  const details = stepRemarks(step).flatMap(({ about, text }) => [
    clip(text, 2000),
    ...(about === "reason" && output ? [lastLines(output)] : []),
  ]);
  const head = `${stepMark(paint, step)} ${step.id.padEnd(widths.id)}  ${titleOf(step).padEnd(widths.title)}  ${paint("dim", facts.join(", "))}`;
  return [head, ...details.map((text) => indent(printable(text)))].join("\n");
}

/** A finding that became a step is among the steps, so only an open one is given in full. */
function branchReviewLines({ branchReview, tip }: RunStatus): string[] {
  if (!branchReview) return [];
  const findings = branchReview.findings.flatMap((finding) => [
    `  - ${finding.title} (${outcomeText(finding)})`,
    ...(finding.outcome === "open" && finding.text !== finding.title ? [indent(finding.text)] : []),
  ]);
  return [branchReviewText(branchReview, tip), ...findings].map((line) => printable(line));
}

function mergePreviewLines(mergePreview: MergePreview | null, { state }: RunStatus): string[] {
  if (!mergePreview || mergePreview.ahead === 0) return [];
  const { into, behind, conflicts } = mergePreview;
  // A failed run's tip may be broken, so nothing may read as advice to merge it.
  if (state === "failed" && conflicts.length === 0) return [];
  if (behind === 0) return [`Its base is up to date with ${into}, so it would merge cleanly.`];
  const merging =
    conflicts.length > 0 ? `would conflict in ${few(conflicts).join(", ")}` : "would merge cleanly";
  return [printable(`Its base is ${count(behind, "commit")} behind ${into}, and it ${merging}.`)];
}

function nextCommands(
  state: RunState,
  status: RunStatus,
  { mergePreview, runFlag, resumeCommand }: SummaryOptions,
): [command: string, why: string][] {
  const commands: [string, string][] = [];
  const suggest = (command: string, why: string) =>
    commands.push([`proctor ${command}${runFlag}`, why]);
  for (const { id, state: current, question } of status.steps
    .filter(({ reason }) => reason)
    .slice(0, 5)) {
    if (current === "failed") {
      suggest(`log ${id}`, "see what each attempt did");
      suggest(`open ${id}`, "finish it yourself, from its last attempt");
      suggest(`tell --step ${id} "…"`, "guide its next attempt; or `skip` it");
    } else if (current === "input-required" && recordOf(state, id).takeover) {
      suggest(`submit ${id}`, "have your work verified; or `retry` hands it back");
    } else if (question) suggest(`answer ${id} "…"`, "answer its question");
    else if (recordOf(state, id).waiting?.for === "approval")
      suggest(`approve ${id}`, "let it start");
  }
  const held = [...state.records.values()].some(({ waiting }) => waiting?.for === "test-change");
  if (held || status.steps.some((step) => step.review.length > 0 || step.awaitsProofReview))
    suggest("review", "see what waits, then approve or reject it");

  if (status.state === "running") return commands;
  // Suggest merging only if the final checks passed on the very commit that the branch is at now.
  const isSound =
    status.state === "completed" && (!mergePreview || mergePreview.tip === status.tip);
  if (!isSound && resumeCommand) {
    const { branchReview, tip } = status;
    const hasOpenFindings = branchReview?.tip === tip && openFindingsText(branchReview) !== null;
    const rounds = roundsUsed(state) + 1;
    // Without another round, the same command would stop at the same findings.
    commands.push(
      hasOpenFindings && status.state === "input-required"
        ? [
            `${resumeCommand.replace(ROUNDS_FLAG, "")} --review-rounds ${rounds}`,
            "fix the open findings",
          ]
        : [resumeCommand, "carry on"],
    );
  }
  if (!mergePreview?.ahead) return commands;
  const { into, behind, conflicts } = mergePreview;
  const mayConflict = conflicts.length > 0;
  if (behind > 0 && (mayConflict || !isSound))
    suggest(
      `sync ${quote(into)}${mayConflict ? " --redo" : ""}`,
      `replay the steps on top of it, ${mayConflict ? "reopening any that conflict" : "verifying each again"}`,
    );
  if (isSound)
    suggest(
      "merge",
      mayConflict
        ? "take the work, or see how to resolve it"
        : "bring the work into your branch, if its checks pass there",
    );
  return commands;
}
