import { UserError } from "../../errors.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { Capture } from "../../process/capture.ts";
import { runProcess, succeeded } from "../../process/run.ts";
import { interruptible } from "../interrupt.ts";

const TIMEOUT_MS = { gh: 2 * 60_000, git: 30 * 60_000 };
const UNATTENDED = {
  GIT_TERMINAL_PROMPT: "0",
  GH_PROMPT_DISABLED: "1",
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
};

/** Not through `Git`, which turns hooks off: a push must run the person's own, such as the one that uploads LFS files. */
export function call(
  cwd: string,
  command: "gh" | "git",
  args: string[],
  input?: string,
): Promise<string> {
  const [stdout, stderr] = [new Capture(64 << 20, 0), new Capture(500, 1500)];
  return interruptible(async (signal) => {
    const result = await runProcess({
      command,
      args,
      input,
      signal,
      cwd,
      owner: "pull-request",
      timeoutMs: TIMEOUT_MS[command],
      env: { ...withoutGitLocation(process.env), ...UNATTENDED },
      onStdout: stdout.write,
      onStderr: stderr.write,
    });
    if (succeeded(result)) return stdout.text().trim();
    const cause = result.stopped
      ? "it did not finish in time"
      : stderr.text().trim() || `exit ${result.exitCode}`;
    throw new UserError(
      `${command} ${args.slice(0, command === "gh" ? 2 : 1).join(" ")} failed: ${cause}`,
    );
  });
}
