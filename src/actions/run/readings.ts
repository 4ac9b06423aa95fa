import type { Settings } from "../../config/settings.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { earlierPlan, PlanFile, type Reading } from "../../supervisor/plan-file.ts";

export type { Reading };

/** The readings of a plan that a person should choose between before a run starts, if any. */
export function readingsInDoubt(
  context: CommandContext,
  planFile: string,
  settings: Settings,
): Reading[] {
  return new PlanFile(planFile, settings).readingsInDoubt(earlierPlan(context, planFile, settings));
}
