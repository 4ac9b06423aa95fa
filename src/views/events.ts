// One line for each thing that happens in a run.

import type { Recorded } from "../rules/facts.ts";
import { proofText } from "../rules/proof-summary.ts";
import { describeEdits } from "../rules/review.ts";
import { changedSomething, type RunState, recordOf } from "../rules/state.ts";
import { proofStatus } from "../rules/status.ts";
import { stepsIn } from "../rules/step-state.ts";
import { describeResolution } from "../rules/verification.ts";
import { count, oneLine, short } from "../text/clip.ts";
import { formatDuration } from "../text/duration.ts";
import { printable } from "../text/printable.ts";
import { mark, type Paint } from "./style.ts";

const shortened = (text: string) => oneLine(printable(text), 400);

/**
 * Formats a fact of a run, or returns null if it is not shown. `state` already includes the fact.
 */
export function eventLine(
  fact: Recorded,
  state: RunState,
  paint: Paint,
  runFlag: string,
): string | null {
  const line = (symbol: string, text: string) =>
    `${symbol} ${paint("bold", "step" in fact ? fact.step : "")} ${shortened(text)}`;
  const suggest = (command: string) => paint("dim", printable(`    proctor ${command}${runFlag}`));
  switch (fact.type) {
    case "run.started":
      return heading(state, paint);
    case "run.noted":
      return fact.warning
        ? `${paint("yellow", "!")} ${printable(fact.text)}`
        : paint("dim", `· ${shortened(fact.text)}`);
    case "run.extended":
      return fact.steps
        .map(
          ({ id, title }) =>
            `${mark(paint, "pending")} ${paint("bold", id)} was added as a follow-up: ${shortened(title)}`,
        )
        .join("\n");
    case "branch.reviewed":
      return paint(
        "dim",
        `· The review of the whole branch has ${count(fact.findings.length, "finding")}.`,
      );
    case "plan.changed":
      return paint(
        "dim",
        `· The plan was edited${fact.reworded.length > 0 ? `; reworded: ${shortened(fact.reworded.join(", "))}` : ""}.`,
      );
    case "attempt.started":
      return line(
        mark(paint, "working"),
        [
          "started",
          ...(fact.attempt > 1 ? [`attempt ${fact.attempt}`] : []),
          ...(fact.agent === state.options?.agent ? [] : [`with ${fact.agent}`]),
          ...(fact.fannedOut ? ["fanned out"] : []),
        ].join(", "),
      );
    case "attempt.landed":
      return line(mark(paint, "completed"), landingText(state, fact.step));
    case "attempt.tested": {
      const { verification } = recordOf(state, fact.step).attempts[fact.attempt - 1] ?? {};
      const proof = proofStatus(verification ?? null);
      const remarks = proof.proof === "none" ? ` ${proof.proofNote ?? ""}` : "";
      return line(mark(paint, "completed"), `is ${proofText(proof)}.${remarks}`);
    }
    case "attempt.refused":
      if (fact.free)
        return line(
          mark(paint, "pending"),
          `goes back, at no cost in attempts. ${fact.refusal.reason}`,
        );
      return line(
        mark(paint, "failed"),
        `${fact.last ? "failed" : "refused"}. ${fact.refusal.reason}`,
      );
    case "attempt.held":
      return line(mark(paint, "input-required"), `waits for a person. ${fact.refusal.reason}`);
    case "attempt.asked":
      return `${line(mark(paint, "input-required"), `asks: ${fact.question.text}`)}\n${suggest(`answer ${fact.step} "…"`)}`;
    case "attempt.dropped":
      return line(mark(paint, "pending"), `set aside: ${fact.why}`);
    case "step.gated":
      return `${line(mark(paint, "input-required"), "waits for approval")}\n${suggest(`approve ${fact.step}`)}`;
    case "step.reopened":
      return line(
        mark(paint, "failed"),
        `${fact.last ? "failed" : "reopened"}. ${fact.refusal.reason}`,
      );
    case "step.answered":
    case "step.approved":
    case "step.excused":
    case "step.told":
    case "step.rejected":
    case "step.canceled":
    case "step.skipped":
    case "step.retried":
      return line(
        mark(paint, "pending"),
        `was ${BY_A_PERSON[fact.type] ?? fact.type.replace("step.", "")}`,
      );
    case "step.opened":
      return line(mark(paint, "input-required"), "was taken over by a person");
    case "step.submitted":
      return line(mark(paint, "working"), "has a person's work to verify");
    case "run.rested":
      return (
        `${paint("yellow", "!")} ${shortened(fact.agent)} is unavailable, ` +
        "and will be tried again " +
        `in ${formatDuration(Math.ceil((fact.until - fact.at) / 1000) * 1000)}.`
      );
    case "run.told":
      return paint("dim", "· A correction arrived for every step.");
    case "review.raised":
      return (
        `${paint("yellow", "!")} With the original tests put back, ` +
        `\`${shortened(fact.check)}\` fails on the final tip.`
      );
    case "clock.jumped":
    case "run.spent":
    case "finding.dropped":
    case "run.swept":
    case "run.merging":
    case "branch.moving":
    case "run.ended":
    case "run.canceled":
    case "branch.moved":
    case "attempt.active":
    case "attempt.spent":
    case "attempt.returned":
    case "attempt.refunded":
    case "attempt.hooked":
    case "attempt.reviewed":
    case "attempt.verified":
    case "pull.seen":
    case "pull.followed":
    case "pull.unfollowed":
    case "pull.round":
    case "pull.handled":
    case "review.cleared":
    case "review.shown":
    case "review.approved":
      return null;
  }
}

const BY_A_PERSON: Record<string, string> = {
  "step.excused": "approved",
  "step.told": "corrected",
};

function heading(state: RunState, paint: Paint): string {
  const { plan, planPath, branch, options } = state;
  const left = plan.steps.length - stepsIn(state, "completed", "skipped").length;
  const steps =
    `${count(plan.steps.length, "step")} ` +
    `(${plan.dialect})${left < plan.steps.length ? `, ${left} to do` : ""}`;
  const checks = (label: string, commands: string[] = []) =>
    commands.map((command) => `${label} ${shortened(command)}`);
  const everyLanding = checks("Every landing must pass:", options?.checks);
  return [
    `${paint("bold", shortened(planPath))}: ${steps}, on ${branch}, ` +
      `with ${shortened(options?.agent ?? "")}, ${options?.jobs} at a time`,
    ...(everyLanding.length > 0
      ? everyLanding
      : ["There is no plan-wide check; --check adds one."]),
    ...checks("The final tip must pass:", options?.finalChecks),
    "",
  ].join("\n");
}

function landingText(state: RunState, step: string): string {
  const { landing } = recordOf(state, step);
  if (!landing) return "landed";
  const review = landing.edits.filter(({ status }) => status === "review").map(({ path }) => path);
  const remarks = [
    proofText(proofStatus(landing)),
    ...(landing.results.some(({ flaky }) => flaky) ? ["flaky"] : []),
    ...(landing.dropped.length > 0 ? [`without its edits to ${landing.dropped.join(", ")}`] : []),
    ...(landing.resolved ?? []).map(describeResolution),
    ...(landing.red.length > 0 ? ["the suite is still red"] : []),
    ...(landing.proofReview === "waiting" ? ["waits for review"] : []),
    ...(review.length > 0 ? [`to review: ${describeEdits(review)}`] : []),
  ];
  return (
    `${changedSomething(landing) ? `landed as ${short(landing.commit)}` : "needed no change"} ` +
    `(${remarks.join("; ")})`
  );
}
