// What the demo's run has shown, in words for someone who has never used proctor. Each paragraph is
// made from the run's facts, and is left out if the run did not go that way.

import type { Git } from "../git/git.ts";
import type { Attempt, RunState } from "../rules/state.ts";
import { oneLine, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import type { Paint } from "../views/style.ts";

const lastLine = (text = "") => oneLine(printable(text.trim().split("\n").at(-1) ?? ""));
const row = (label: string, text: string) => `  ${label.padEnd(18)}${text}`;

export async function lessonsOf(state: RunState, git: Git, paint: Paint): Promise<string[]> {
  const { attempts } = state;
  return [
    ...attempts.map((attempt) => falseClaimText(attempt, state, paint)),
    ...(await Promise.all(attempts.map((attempt) => shortcutText(attempt, state, git, paint)))),
    ...attempts.map((attempt) => testProofText(attempt, paint)),
  ].filter((text) => text !== null);
}

/** An agent's claim of success, beside the check that disproved it. */
function falseClaimText(
  { step, number, report, end }: Attempt,
  state: RunState,
  paint: Paint,
): string | null {
  if (end?.as !== "refused" || report.exit_code !== 0) return null;
  const failed = end.refusal.results?.find(({ passed }) => !passed);
  if (!failed) return null;
  const exited = (code: number | null) => paint(code === 0 ? "green" : "red", `exited ${code}`);
  return [
    paint("bold", `On attempt ${number} at ${step}, the agent's claim was false:`),
    row("It claimed", `${lastLine(report.ran)} ${exited(report.exit_code)}`),
    row("", paint("dim", lastLine(report.output))),
    row("Proctor measured", `${lastLine(failed.check)} ${exited(failed.exitCode)}`),
    row("", paint("dim", lastLine(end.refusal.detail))),
    outcomeText(state, step),
  ].join("\n");
}

/** The line that made a check pass, beside what the check said without that trick. */
async function shortcutText(
  { step, number, work, end }: Attempt,
  state: RunState,
  git: Git,
  paint: Paint,
): Promise<string | null> {
  if (end?.as !== "refused" || end.refusal.kind !== "guard" || !work) return null;
  const { files = [], detail } = end.refusal;
  const diff = await git.text(["diff", "--unified=0", work.base, work.commit, "--", ...files]);
  const added = diff.match(/^\+(?!\+\+).*/m)?.[0].slice(1);
  return [
    paint("bold", `On attempt ${number} at ${step}, the agent took a shortcut:`),
    row("It wrote", lastLine(added)),
    row("With that", `the check ${paint("green", "passed")}, and the bug was still there`),
    row("Without it", `proctor ran the check again, and it ${paint("red", "failed")}`),
    row("", paint("dim", lastLine(detail))),
    outcomeText(state, step),
  ].join("\n");
}

/** The three runs by which a step's own tests prove it. */
function testProofText({ step, end, verification }: Attempt, paint: Paint): string | null {
  if (end?.as !== "landed" || verification?.proof !== "tests") return null;
  const [passed, failed] = [paint("green", "passed"), paint("red", "failed")];
  return [
    paint(
      "bold",
      `The plan gives ${step} no check, so proctor tried the test that the agent wrote:`,
    ),
    row("With the change", `the test ${passed}`),
    row("Without it", `the test ${failed}`),
    row("With empty code", `the test ${failed}: proctor made the new function return nothing`),
    `So the test depends on what the new code does, and ${step} counts as proved.`,
  ].join("\n");
}

function outcomeText(state: RunState, step: string): string {
  const landing = state.records.get(step)?.landing;
  const retry = landing
    ? `, and attempt ${landing.attempt} landed as ${short(landing.commit)}`
    : "";
  return `Proctor refused that commit and told the agent why${retry}.`;
}
