// The plan screen's list of steps, under the headings of their groups.

import type { Waiting } from "../../../queries/inbox.ts";
import type { RunDetail } from "../../../queries/run.ts";
import type { AttemptSpan } from "../../../queries/timeline.ts";
import { PROOF_WORDS, proofStateOf } from "../../../rules/proof-summary.ts";
import type { StepStatus } from "../../../rules/status.ts";
import { NEED_WORDS } from "../../../rules/wording.ts";
import { count } from "../../../text/clip.ts";
import { type Paint, stepMark } from "../../style.ts";
import { costText, label, pointer } from "../format.ts";
import { fitToWidth, justify } from "../layout.ts";

const ID_WIDTH = 20;
/** A row narrower than this leaves out the step's title and cost. */
const FULL_ROW = 50;

interface GroupHeading {
  id?: undefined;
  title: string;
  landed: number;
  total: number;
}

export interface PlanOutline {
  entries: (GroupHeading | StepStatus)[];
  idWidth: number;
}

export function outlineOf({ steps, groups }: RunDetail): PlanOutline {
  const pathTo = (index: number | null): string[] => {
    const group = index === null ? undefined : groups[index];
    return group ? [...pathTo(group.parent), group.title].filter(Boolean) : [];
  };
  const entries: PlanOutline["entries"] = [];
  let heading: GroupHeading = { title: "", landed: 0, total: 0 };
  for (const [at, step] of steps.entries()) {
    if (step.group !== steps[at - 1]?.group) {
      heading = { title: pathTo(step.group).slice(-2).join(" › "), landed: 0, total: 0 };
      if (heading.title) entries.push(heading);
    }
    heading.total++;
    if (step.state === "completed") heading.landed++;
    entries.push(step);
  }
  return {
    entries,
    idWidth: steps.reduce((most, { id }) => Math.min(ID_WIDTH, Math.max(most, id.length)), 0),
  };
}

interface RowOptions {
  selected: string | undefined;
  waiting: Waiting[];
  queue: AttemptSpan[];
  idWidth: number;
  width: number;
}

export function outlineRows(
  paint: Paint,
  entries: PlanOutline["entries"],
  options: RowOptions,
): string[] {
  const { selected, idWidth, width } = options;
  return entries.map((entry) => {
    if (entry.id === undefined)
      return `${paint("bold", label(entry.title))} ${paint("dim", `${entry.landed}/${entry.total}`)}`;
    const isSelected = entry.id === selected;
    const stress = (text: string) => (isSelected ? paint("cyan", paint("bold", text)) : text);
    const start = `${pointer(paint, isSelected)} ${stepMark(paint, entry)} ${stress(fitToWidth(label(entry.id), idWidth))}`;
    const word = statusLabel(paint, entry, options);
    if (width < FULL_ROW) return justify(start, word, width);
    const title =
      entry.state === "pending" && !isSelected
        ? paint("dim", label(entry.title))
        : label(entry.title);
    const tries = entry.attempts > 1 ? paint("dim", `×${entry.attempts} `) : "";
    return justify(
      `${start}  ${stress(title)}`,
      `${tries}${word} ${paint("dim", costText(entry.costUsd).padStart(6))}`,
      width,
    );
  });
}

function statusLabel(paint: Paint, entry: StepStatus, { waiting, queue }: RowOptions): string {
  const { id, state, doubts } = entry;
  const proof = proofStateOf(entry);
  const awaited = waiting.find(({ step }) => step === id);
  if (awaited) return paint("yellow", NEED_WORDS[awaited.kind]);
  if (proof === "broken") return paint("red", PROOF_WORDS[proof]);
  if (proof && doubts.length > 0)
    return paint("yellow", `${PROOF_WORDS[proof]}, ${count(doubts.length, "doubt")}`);
  if (proof) return paint(proof === "proved" ? "green" : "dim", PROOF_WORDS[proof]);
  if (queue.some(({ step }) => step === id)) return paint("cyan", "verifying");
  if (state === "working" || state === "submitted") return paint("cyan", "working");
  return state === "pending" ? "" : paint(state === "failed" ? "red" : "dim", state);
}
