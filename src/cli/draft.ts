import { draft } from "../actions/draft.ts";
import type { Flags } from "../config/settings.ts";
import { oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { planText } from "../views/plan/text.ts";
import { indent, spendText } from "../views/style.ts";
import { inRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

const say = (text: string) => console.log(printable(text));
const progress = (text: string) => console.error(printable(text));

export function draftCommand(
  words: string[],
  { from, output, ...flags }: Flags & { from?: string; output?: string },
): Promise<number> {
  return inRepository(undefined, async (context) => {
    const result = await interruptible((signal) =>
      draft(context, {
        goal: words.join(" ").trim(),
        from,
        output,
        flags,
        signal,
        onAttempt: (attempt, agent, errors) =>
          progress(
            errors
              ? `The draft goes back for attempt ${attempt}:\n${indent(errors, 2)}`
              : `${agent} is studying a copy of the repository.`,
          ),
        onEvent(event) {
          if (event.type === "activity") progress(`  ${oneLine(event.summary, 100)}`);
          else if (event.type === "warning") progress(event.text);
        },
        onTryingChecks: () =>
          progress("Trying its checks in a clean worktree, to see which pass already."),
      }),
    );
    if ("fault" in result) {
      progress(`${result.fault}${result.file ? `\nIts last draft is in ${result.file}.` : ""}`);
      return 1;
    }
    const { plan, file, usage, warnings } = result;
    process.stdout.write(`\n${planText(plan, file)}\n`);
    for (const warning of warnings) say(`! ${warning}`);
    say(
      `\nWrote ${file} (${spendText(usage)}). Read it, since its checks will run as you. Then:\n  proctor run ${quote(file)}`,
    );
    return 0;
  });
}
