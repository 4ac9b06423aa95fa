import type { DialectName } from "../plan/dialects/names.ts";
import { readPlanFile } from "../plan/read.ts";
import { planJson } from "../views/plan/json.ts";
import { planText } from "../views/plan/text.ts";

/** `proctor plan FILE`: shows what would run, and runs nothing. */
export function planCommand(
  file: string,
  options: { json?: boolean; strict?: boolean; dialect?: DialectName },
): number {
  const plan = readPlanFile(file, { strict: options.strict, dialect: options.dialect });
  for (const piece of options.json ? planJson(plan) : [planText(plan, file)])
    process.stdout.write(piece);
  return 0;
}
