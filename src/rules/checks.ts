// Which checks are asked of which commit.
import { type Check, describeCheck, type Step } from "../plan/plan.ts";

export function asChecks(commands: string[]): Check[] {
  return commands.map((command) => ({ kind: "command", command }));
}

/** A step's checks that must go on passing after it has landed. */
export function lastingChecks(step: Step): Check[] {
  return step.checks.filter((check) => check.kind === "file" || !check.once);
}

/** `checks` without repeats, and without those in `except`. */
export function distinct(checks: Check[], except: Check[] = []): Check[] {
  const seen = new Set(except.map(describeCheck));
  return checks.filter((check) => !seen.has(describeCheck(check)) && seen.add(describeCheck(check)));
}
