import { type FollowOutcome, follow } from "../actions/follow/follow.ts";
import { announceStart, startInBackground } from "../actions/run/background.ts";
import { type Flags, loadSettings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { runFlagFor } from "../context/suggested-commands.ts";
import { printable } from "../text/printable.ts";
import { Progress } from "../views/progress.ts";
import { postText } from "../views/report/markdown/posts.ts";
import * as pullRequestText from "../views/report/markdown/pull-request.ts";
import { inRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

const ENDINGS: Record<FollowOutcome, [exitCode: number, says: string]> = {
  finished: [0, "There is nothing more to follow."],
  "up-to-date": [0, "Nothing is left to act on."],
  "needs-person": [3, "A person is needed; the pull request says why."],
  failed: [1, "Some of the work did not complete; see `proctor status`."],
  canceled: [130, "Following was canceled."],
};

export function followCommand(
  plan: string | undefined,
  { once = false, background, run, ...flags }: Flags & { once?: boolean; run?: string },
): Promise<number> {
  return inRepository(plan ?? run, async (context) => {
    const { detach, json = false } = loadSettings(context.repository.root, flags);
    // The key in proctor.toml is meant for long work, and whoever gives --once wants the result.
    if ((once ? flags.detach : detach) && !background) return inBackground(context, json);
    const out = json ? process.stderr : process.stdout;
    let progress: Progress | undefined;
    const print = (line: string) => {
      progress?.close();
      progress = undefined;
      out.write(`${printable(line)}\n`);
    };

    const { outcome, status } = await interruptible((signal) =>
      follow(context, {
        once,
        flags,
        env: process.env,
        signal,
        text: { ...pullRequestText, postText },
        say: print,
        warn: (text) => print(`! ${text}`),
        onFollowing: ({ state }) => background && announceStart(state.id),
        onEvent(event, { state }) {
          progress ??= new Progress(out, runFlagFor(context, state.planPath));
          progress.show(event, state);
        },
      }),
    ).finally(() => progress?.close());

    const [exitCode, says] = ENDINGS[outcome];
    if (status.pull?.state === "merged" && !status.merged)
      print(`! ${status.branch} has work that was not merged with the pull request.`);
    print(says);
    if (json) console.log(JSON.stringify(status));
    return exitCode;
  });
}

async function inBackground(context: CommandContext, json: boolean): Promise<number> {
  const args = process.argv.slice(3);
  const { journal, pid, log } = await startInBackground(
    context.store,
    process.cwd(),
    args,
    "follow",
  );
  const flag = runFlagFor(context, journal.state.planPath);
  const text = `Process ${pid} follows the pull request in the background.\nIts progress goes to ${log}\n\n  proctor status${flag}\n  proctor cancel${flag}`;
  if (json) console.log(JSON.stringify(journal.status()));
  (json ? console.error : console.log)(text);
  return 0;
}
