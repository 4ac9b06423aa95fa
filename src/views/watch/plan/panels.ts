// The plan screen's side panels: the selected step, what waits for the user, the workers and the
// merge queue. A narrow terminal gets a short version below the steps.

import type { Waiting } from "../../../queries/inbox.ts";
import type { RunDetail } from "../../../queries/run.ts";
import { proofText } from "../../../rules/proof-summary.ts";
import { pullText } from "../../../rules/pull.ts";
import { describeEdits } from "../../../rules/review.ts";
import type { StepStatus } from "../../../rules/status.ts";
import { REPLACED, stepRemarks } from "../../../rules/wording.ts";
import { failureLines } from "../../../text/check-output.ts";
import { count, short } from "../../../text/clip.ts";
import { mark, type Paint } from "../../style.ts";
import { costText, formatTime, joinWithDots, label, quotation, remarkText } from "../format.ts";
import {
  box,
  FRAME,
  fitToWidth,
  inside,
  padRows,
  type Size,
  type TextLine,
  widest,
  wrap,
} from "../layout.ts";

const EVIDENCE_LINES = 6;

export interface PanelData {
  run: RunDetail;
  waiting: Waiting[];
  selected: StepStatus | undefined;
  /** The output of the check that refused the selected step, if that step has failed. */
  refusal: string;
  lastOutput(step: string): string;
}

export function widePanels(paint: Paint, data: PanelData, size: Size): string[] {
  const { run, waiting, selected } = data;
  const { width } = inside(size);
  const most = Math.max(1, Math.floor(size.height / 4) - FRAME.height);
  const panel = (
    title: string,
    rows: string[],
    total: number,
    none: string,
    height = Math.min(most, total || 1),
  ) => {
    const note = total > height ? paint("dim", `and ${total - height} more`) : "";
    const shown = total > 0 ? rows : [paint("dim", none)];
    return box(paint, { title, note }, shown, { width: size.width, height: height + FRAME.height });
  };
  const table = (rows: [mark: string, step: string, words: string][]) => {
    const stepWidth = widest(
      rows.map(([, step]) => label(step)),
      width >> 1,
    );
    return rows.map(
      ([symbol, step, words]) =>
        `${symbol} ${fitToWidth(label(step), stepWidth)}  ${paint("dim", label(words))}`,
    );
  };
  const titled = (title: string, figure: string | number) =>
    `${paint("bold", title)} ${paint("dim", `${figure}`)}`;

  const needs = waiting.slice(0, most).map((one): [string, string, string] => {
    const words = {
      question: one.text,
      approval: "may it start?",
      unproved: "lacks proof",
      "test-edit": "files" in one && describeEdits(one.files),
    };
    return [mark(paint, "input-required"), one.step, words[one.kind] || ""];
  });
  const stuck = run.needs.stuck
    .slice(0, most)
    .map(({ kind, step, advice }): [string, string, string] => [
      mark(paint, kind === "failure" ? "failed" : "input-required"),
      step ?? "the run",
      advice,
    ]);
  const needCount = waiting.length + run.needs.stuck.length;
  const workers = run.workers
    .slice(0, most)
    .map(({ step, agent, startedAt }): [string, string, string] => [
      mark(paint, "working"),
      step,
      data.lastOutput(step) || `${agent}, since ${formatTime(startedAt)}`,
    ]);
  const queue = run.queue
    .slice(0, most)
    .map(({ step, returnedAt }, at): [string, string, string] => [
      paint("cyan", `${at + 1}`),
      step,
      `returned at ${formatTime(returnedAt ?? 0)}`,
    ]);
  const lower = [
    ...panel(
      titled("For you", needCount),
      table([...needs, ...stuck].slice(0, most)),
      needCount,
      "Nothing waits for you.",
    ),
    ...panel(
      titled("Workers", `${run.workers.length}/${run.jobs}`),
      table(workers),
      run.workers.length,
      "All idle.",
    ),
    ...panel(titled("Merge queue", run.queue.length), table(queue), run.queue.length, "Empty."),
  ];
  const about = [
    ...(selected
      ? [
          label(selected.title),
          paint("dim", facts(selected)),
          "",
          ...reasons(paint, data),
          ...evidence(paint, data),
          "",
        ]
      : []),
    ...runNotes(paint, run),
  ];
  const boxOptions = { title: paint("bold", label(selected?.id ?? "No step is selected")) };
  const rows = about.flatMap((line) => wrap(line, width));
  return [
    ...box(paint, boxOptions, rows, { width: size.width, height: size.height - lower.length }),
    ...lower,
  ];
}

/**
 * The panels for a narrow terminal. Their height does not depend on their content, so that the
 * steps above do not jump.
 */
export function narrowPanels(paint: Paint, data: PanelData, size: Size): string[] {
  const { run } = data;
  const names = (spans: RunDetail["workers"]) =>
    spans.map(({ step }) => label(step)).join(", ") || paint("dim", "none");
  const underWay = joinWithDots(paint, [
    `${paint("bold", "Workers")} ${names(run.workers)}`,
    `${paint("bold", "Merge queue")} ${names(run.queue)}`,
  ]);
  const lines = [
    ...(run.state === "running" ? [underWay] : []),
    ...reasons(paint, data),
    ...runNotes(paint, run),
  ];
  const rows = lines.flatMap((line) => wrap(line, size.width - 2));
  return padRows(rows, Math.min(4, size.height)).map((row) => ` ${row}`);
}

function facts(step: StepStatus): string {
  const { state, commit, attempts, costUsd } = step;
  const parts = [
    proofText(step) ?? state,
    commit && short(commit),
    attempts > 0 && count(attempts, "attempt"),
    costText(costUsd),
  ];
  return parts.filter(Boolean).join(" · ");
}

function reasons(paint: Paint, { selected, lastOutput }: PanelData): string[] {
  if (!selected) return [];
  const { id } = selected;
  return [
    ...stepRemarks(selected).map((remark) => remarkText(paint, remark)),
    ...(lastOutput(id) ? [paint("dim", label(lastOutput(id)))] : []),
  ];
}

function evidence(paint: Paint, { selected, waiting, refusal }: PanelData): TextLine[] {
  const shown = waiting.filter(({ step, kind }) => step === selected?.id && kind !== "question");
  const text =
    failureLines(refusal, EVIDENCE_LINES).join("\n") || shown.map(({ text }) => text).join("\n");
  return quotation(paint, text).slice(-EVIDENCE_LINES);
}

function runNotes(paint: Paint, run: RunDetail): string[] {
  const { state, reason, command, warnings, replaced, corrections, pull, pullSeenAt = 0 } = run;
  const canResume = command && !replaced && state !== "running" && state !== "completed";
  return [
    ...(replaced ? [REPLACED] : []),
    ...(reason ? [label(reason)] : []),
    ...(canResume ? [`${paint("dim", "To carry on:")} ${label(command)}`] : []),
    ...corrections
      .slice(-1)
      .map((text) => `${paint("dim", "All steps were told:")} ${label(text)}`),
    ...(pull ? [label(`Pull request ${pullText(pull)}; seen ${formatTime(pullSeenAt)}`)] : []),
    ...warnings.slice(0, 5).map((warning) => `${paint("yellow", "!")} ${label(warning)}`),
  ];
}
