// Renders the account of a run's work as Markdown.
import type { Footprint } from "../../../git/footprint.ts";
import type { Account, Decision, StepChange, UnsettledStep } from "../../../queries/account.ts";
import { doubtText, proofText } from "../../../rules/proof-summary.ts";
import { few, grouped } from "../../../text/clip.ts";
import { footprintText, pathsByStatus } from "../../footprint.ts";
import { AGENT_SAYS, capitalised, DECISIONS } from "../wording.ts";
import { codeSpan } from "./escape.ts";
import { bytes, FRAME_BYTES, fitWithin, paragraphs } from "./parts.ts";

/** How much of each step is shown: in full if there is room for all of them, else briefly. */
const FULL = { claimChars: 1500, files: 8, deleted: 50 };
const BRIEF = { claimChars: 160, files: 0, deleted: 5 };

export function accountText({ changes, decisions, unsettled, total }: Account, maxBytes: number) {
  const section = (title: string, items: string[], room: number) =>
    items.length > 0 ? `### ${title}\n\n${fitWithin(room, items, "\n")}` : "";
  const rest = paragraphs(
    section("What people decided", decisions.map(decisionText), maxBytes / 4),
    section("Unproved or doubted", doubtedFirst(unsettled).map(unsettledText), maxBytes / 4),
  );
  const room = maxBytes - bytes(rest);
  return paragraphs(section("What changed", changeItems(changes, total, room), room), rest);
}

function changeItems(changes: StepChange[], total: Footprint | null, room: number): string[] {
  const full = changes.map((change) => changeText(change, FULL));
  if (bytes(full.join("\n")) < room - FRAME_BYTES) return full;
  // Some steps may be left out, and a reader most needs those that deleted files.
  const deletes = ({ footprint }: StepChange) => Number(deletedIn(footprint).length > 0);
  const deleted = deletedIn(total);
  return [
    ...(deleted.length > 0 ? [`- **Deleted in all:** ${pathList(deleted, room / 2000)}`] : []),
    ...changes.toSorted((a, b) => deletes(b) - deletes(a)).map((each) => changeText(each, BRIEF)),
  ];
}

const deletedIn = (footprint: Footprint | null) =>
  pathsByStatus(footprint).find(({ status }) => status === "deleted")?.paths ?? [];

const doubtedFirst = (steps: UnsettledStep[]) =>
  steps.toSorted((a, b) => Number(b.doubts.length > 0) - Number(a.doubts.length > 0));

const item = (head: string, details: string[]) =>
  [`- ${head}`, ...details.map((detail) => `  - ${detail}`)].join("\n");

function pathList(paths: string[], limit: number): string {
  const shown = paths.slice(0, Math.floor(limit)).map((path) => codeSpan(path, 150));
  const more = paths.length - shown.length;
  return [...shown, ...(more > 0 ? [`and ${grouped(more)} more`] : [])].join(", ");
}

function changeText({ title, claims, footprint }: StepChange, shown: typeof FULL): string {
  return item(`${codeSpan(title, 100)}: ${footprintText(footprint)}`, [
    ...claims.slice(-3).map((claim) => `${AGENT_SAYS} ${codeSpan(claim, shown.claimChars)}`),
    ...pathsByStatus(footprint).flatMap(({ status, paths }) => {
      if (status === "deleted") return `**Deleted:** ${pathList(paths, shown.deleted)}`;
      return shown.files > 0 ? `${capitalised(status)}: ${pathList(paths, shown.files)}` : [];
    }),
  ]);
}

function decisionText({ kind, step, text, question }: Decision): string {
  const head = `**${DECISIONS[kind]}** ${step === null ? "every step" : codeSpan(step)}`;
  return item(
    text ? `${head}: ${codeSpan(text, 500)}` : head,
    question ? [`Its agent had asked: ${codeSpan(question, 300)}`] : [],
  );
}

function unsettledText(step: UnsettledStep): string {
  const { title, proofNote, doubts, claim } = step;
  const head = `${codeSpan(title, 100)}: ${proofText(step)}`;
  return item(proofNote ? `${head}. ${codeSpan(proofNote, 300)}` : head, [
    ...few(doubts.map((doubt) => codeSpan(doubtText(doubt), 400))),
    ...(claim ? [`${AGENT_SAYS} ${codeSpan(claim, 300)}`] : []),
  ]);
}
