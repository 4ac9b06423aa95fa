// The entry of the `proctor` package. api.d.ts documents it.
import { validSettings } from "../config/settings.ts";
import { UserError } from "../errors.ts";
import { dependenciesOf, describeCheck } from "../plan/plan.ts";
import { readPlanFile } from "../plan/read.ts";
import type * as Api from "./api.d.ts";

export { runPlan } from "./run.ts";
export const ProctorError: typeof Api.ProctorError = UserError;

export const readPlan: typeof Api.readPlan = (file, { dialect, strict } = {}) => {
  const plan = readPlanFile(file, validSettings({ dialect, strict }));
  const steps = plan.steps.map((step) => {
    const { id, title, text, line, done, needsApproval } = step;
    return {
      id,
      title,
      text,
      line,
      done,
      ...(step.calledOff && { calledOff: step.calledOff }),
      needsApproval,
      after: [...dependenciesOf(plan, step)],
      checks: step.checks.map(describeCheck),
    };
  });
  return { dialect: plan.dialect, steps, checks: plan.checks, warnings: plan.warnings };
};
