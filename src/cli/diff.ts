import { readDiff } from "../actions/diff.ts";
import { printable } from "../text/printable.ts";
import { patchText } from "../views/patch.ts";
import { paintFor } from "../views/style.ts";
import { inRunsRepository } from "./context.ts";
import { page } from "./pager.ts";

export function diffCommand(
  step: string | undefined,
  options: { run?: string; stat?: boolean; pager: boolean },
): Promise<number> {
  return inRunsRepository(options.run, async (context) => {
    const { stdout } = process;
    const format = options.stat ? "stat" : stdout.isTTY ? "readable" : "patch";
    const { patch, notices } = await readDiff(context, { step, format });
    for (const notice of notices) console.error(printable(notice));
    if (patch.length === 0) return 0;
    const output = stdout.isTTY ? patchText(patch.toString(), paintFor(stdout)) : patch;
    if (typeof output === "string" && options.pager) await page(context.repository.git, output);
    else stdout.write(output);
    return 0;
  });
}
