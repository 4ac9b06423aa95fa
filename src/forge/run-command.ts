// Runs the commands that talk to a forge, with no prompts and a time limit.
import { Interrupted, UserError } from "../errors.ts";
import { withoutGitLocation } from "../git/git.ts";
import { Capture } from "../process/capture.ts";
import { runProcess, succeeded } from "../process/run.ts";
import { Secrets } from "../text/secrets.ts";
import { MAX_REPLY_BYTES } from "./api.ts";

const TIMEOUT_MS = { gh: 2 * 60_000, git: 30 * 60_000 };
const NO_PROMPTS_ENV = {
  GIT_TERMINAL_PROMPT: "0",
  GH_PROMPT_DISABLED: "1",
  GH_FORCE_TTY: undefined,
  GH_DEBUG: undefined,
  CLICOLOR_FORCE: undefined,
};

export interface CommandPlace {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

interface CommandResult {
  output: string;
  exitCode: number | null;
  /** Why the command failed, or null if it succeeded. */
  failure: string | null;
}

/**
 * Git is not run through the `Git` class, which turns hooks off: a push must run the person's own
 * hooks, such as the one that uploads LFS files.
 */
export async function runCommand(
  { cwd, env, signal }: CommandPlace,
  command: "gh" | "git",
  args: string[],
  { input, stdout = new Capture(MAX_REPLY_BYTES, 0) }: { input?: string; stdout?: Capture } = {},
): Promise<CommandResult> {
  const stderr = new Capture(500, 1500);
  const result = await runProcess({
    command,
    args,
    input,
    signal,
    cwd,
    owner: "pull-request",
    timeoutMs: TIMEOUT_MS[command],
    env: { ...withoutGitLocation(env), ...NO_PROMPTS_ENV },
    granted: Object.keys(env),
    onStdout: stdout.write,
    onStderr: stderr.write,
  });
  const ended = { output: stdout.text(), exitCode: result.exitCode };
  if (succeeded(result)) return { ...ended, failure: null };
  if (signal.aborted) throw new Interrupted();
  const said = new Secrets(env).mask(stderr.text().trim()) || `exit ${result.exitCode}`;
  return { ...ended, failure: result.stopped ? "it did not finish in time" : said };
}

/** Resolves to git's output. Throws a `UserError` if git fails. */
export async function runGit(place: CommandPlace, args: string[]): Promise<string> {
  const { output, failure } = await runCommand(place, "git", args);
  if (failure !== null) throw new UserError(`git ${args[0]} failed: ${failure}`);
  return output.trim();
}
