import { readPlanFile } from "../plan/read.ts";
import { planJson, planText } from "../views/plan.ts";

/** `proctor plan FILE`: shows what would run, and runs nothing. */
export function planCommand(file: string, options: { json?: boolean; strict?: boolean }): number {
  const plan = readPlanFile(file, { strict: options.strict });
  for (const piece of options.json ? planJson(plan) : [planText(plan, file)]) process.stdout.write(piece);
  return 0;
}
