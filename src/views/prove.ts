// What `proctor prove` says to people.
import type { BranchProof } from "../actions/prove.ts";
import { count, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { type Colour, indent, lastLines, type Paint } from "./style.ts";

const COLOURS: Record<BranchProof["outcome"], Colour> = {
  proved: "green",
  review: "yellow",
  failed: "red",
};

export function provePreamble(start: { commands: string[]; sandboxed: boolean }): string {
  const how = start.sandboxed ? "in a sandbox" : "as you, with no sandbox";
  const commands = indent(printable(start.commands.join("\n")), 2);
  return `This runs the branch's code ${how}, through:\n${commands}\n\n`;
}

/** The outcome in a few words, none of which comes from the branch. */
export function proveHeadline({ outcome, proof, doubts, review }: BranchProof): string {
  if (outcome === "failed") return "Failed";
  if (outcome === "proved") return "Proved";
  const reasons = [
    proof === "none" ? "unproved" : "proved",
    doubts.length > 0 && count(doubts.length, "doubt"),
    review.length > 0 && `${count(review.length, "edit")} to review`,
  ];
  return `A person should look: ${reasons.filter(Boolean).join(", ")}`;
}

/** Each thing that was found, on a line of its own. */
export function proveFindings(result: BranchProof): string[] {
  const { refusal, proofNote, doubts, review, warnings } = result;
  return [
    refusal ? refusal.reason : [evidenceText(result), proofNote].filter(Boolean).join(" "),
    ...doubts.map(({ file, line, text }) => `Doubt at ${file}:${line}: ${text}`),
    ...review.map(
      ({ file, findings }) => `Review ${file}: ${findings.map(({ text }) => text).join(" ")}`,
    ),
    ...warnings,
  ];
}

function evidenceText({ proof }: BranchProof): string {
  if (proof === "none") return "The checks pass, but that does not prove the change.";
  return proof === "tests"
    ? "The branch's tests pass, and notice when its change is taken out."
    : "A check that fails at the base passes with the change, without the branch's own tests.";
}

export function proveText(result: BranchProof, paint: Paint): string {
  const [first = "", ...others] = proveFindings(result).map((text) => oneLine(text, 1000));
  const output = result.refusal?.detail ? [lastLines(result.refusal.detail)] : [];
  const body = indent(printable([first, ...output, ...others].join("\n")), 2);
  return `${paint(COLOURS[result.outcome], proveHeadline(result))}\n${body}\n`;
}
