import { spawn } from "node:child_process";
import { once } from "node:events";
import { ignoring } from "../debug.ts";
import type { Git } from "../git/git.ts";

const COMMAND_NOT_FOUND = 127;

/** Shows `text` in the pager that git would use. Standard output must be a terminal. */
export async function page(git: Git, text: string): Promise<void> {
  const command = await git.text(["var", "GIT_PAGER"], { allow: [1, 128] });
  if (command && command !== "cat" && (await runPager(command, text)) !== COMMAND_NOT_FOUND) return;
  process.stdout.write(text);
}

async function runPager(command: string, text: string): Promise<number | null> {
  const pager = spawn("/bin/sh", ["-c", command], {
    // As under git, less shows colours, and does not hold a text that fits the screen.
    env: { LESS: "FRX", LV: "-c", ...process.env },
    stdio: ["pipe", "inherit", "inherit"],
  });
  // Ctrl-C belongs to the pager, which would otherwise be left running over the shell's prompt.
  const leaveToPager = () => {};
  process.on("SIGINT", leaveToPager);
  pager.stdin.on("error", ignoring("writing to a pager that has been closed")).end(text);
  const [status] = await once(pager, "close").finally(() => process.off("SIGINT", leaveToPager));
  return status;
}
