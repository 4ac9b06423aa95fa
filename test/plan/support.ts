import { expect } from "vitest";
import { UserError } from "../../src/errors.ts";
import { dependenciesOf } from "../../src/plan/plan.ts";
import { parsePlan } from "../../src/plan/read.ts";

export const read = (text, options = {}) => parsePlan(text, { shownAs: "plan.md", ...options });
export const first = (text) => read(text).steps[0];
export const titles = (text) => read(text).steps.map((step) => step.title);
export const ids = (text) => read(text).steps.map((step) => step.id);

/** For each id, the ids that it waits for directly. */
export function waits(text) {
  const plan = read(text);
  return Object.fromEntries(plan.steps.map((step) => [step.id, dependenciesOf(plan, step)]));
}

/** The lines of the error with which `text` is refused. */
export function errors(text, options = {}) {
  try {
    read(text, options);
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    return error.message.split("\n");
  }
  return [];
}
