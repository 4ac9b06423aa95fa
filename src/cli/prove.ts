import { type BranchProof, prove } from "../actions/prove.ts";
import type { Flags } from "../config/settings.ts";
import { provePreamble, proveText } from "../views/prove.ts";
import { paintFor } from "../views/style.ts";
import { inRepository } from "./context.ts";
import { addToJobSummary } from "./github-actions.ts";
import { interruptible } from "./interrupt.ts";

const EXIT_CODES: Record<BranchProof["outcome"], number> = { proved: 0, failed: 1, review: 3 };

export function proveCommand(
  branch: string | undefined,
  { base, json, ...flags }: Flags & { base: string },
): Promise<number> {
  return inRepository(undefined, async (context) => {
    const out = json ? process.stderr : process.stdout;
    const result = await interruptible((signal) =>
      prove(context, {
        branch: branch ?? "HEAD",
        base,
        flags,
        env: process.env,
        signal,
        onStart: (start) => out.write(provePreamble(start)),
      }),
    );
    out.write(proveText(result, paintFor(out)));
    await addToJobSummary(async (room) =>
      (await import("../views/report/markdown/prove.ts")).markdownProve(result, room),
    );
    if (json) console.log(JSON.stringify(result));
    return EXIT_CODES[result.outcome];
  });
}
