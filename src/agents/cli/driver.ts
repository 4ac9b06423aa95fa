// Runs a coding CLI as an agent: builds its arguments, sends the prompt, and passes its output to
// the CLI's adapter.

import { rmSync, writeFileSync } from "node:fs";
import type { AgentFailure, AgentSettings } from "../../rules/claims.ts";
import { count } from "../../text/clip.ts";
import { parseJson } from "../../text/data.ts";
import { homeOf } from "../../worktree/sandbox/paths.ts";
import type { Agent, Job, Launch } from "../agent.ts";
import { failureToStart } from "../exit.ts";
import { endsInEmptyReport, readReport } from "../report.ts";
import type { Adapter } from "./adapter.ts";
import { HeadStart } from "./head-start.ts";
import { Lines } from "./lines.ts";
import type { OwnerSetup } from "./owner/setup.ts";
import { Session } from "./session.ts";

/** Codex refuses a prompt a little longer than this, and Gemini CLI cuts off a much longer one. */
const MAX_PROMPT_CHARS = 1_000_000;

// The report goes in the final message, because a CLI's sandbox may forbid writing the report file.
export const HOW_TO_REPORT =
  "End your final message with the JSON object, in a code block fenced with three backticks whose language is `proctor-report`.";

/** Wraps the CLI at `program` as an `Agent`. */
export function cliAgent(
  name: string,
  adapter: Adapter,
  program: string,
  settings: AgentSettings,
): Agent {
  const headStart = new HeadStart(adapter.headStartMs ?? 0);
  return {
    name,
    capabilities: adapter.capabilities,
    howToReport: HOW_TO_REPORT,
    mustStateConsent: true,

    async work(job) {
      await headStart.wait(job.signal);
      const emit: Job["emit"] = (event) => {
        headStart.releaseWaiters();
        job.emit(event);
      };
      const session = new Session({ ...job, emit }, requestedModel(settings));
      const promptFile = `${job.reportFile}.prompt.md`;
      try {
        const { checkout } = job;
        const owner =
          (checkout && adapter.ownerSetup?.({ ...job, checkout }, settings.args ?? [])) ?? {};
        const failure = await runCli(job, adapter, session, {
          command: program,
          args: argumentsFor(job, adapter, settings, owner),
          needs: {
            args: argumentsFor(job, adapter, settings, owner, adapter.permissions.confined),
            state: adapter.state(homeOf(job.env), job.env),
          },
          // OpenCode works in $PWD, which would otherwise be the user's own checkout.
          env: { ...job.env, ...owner.env, PWD: job.cwd },
          input: stdinFor(job.prompt, promptFile),
        });
        // A reviewer that takes the trouble to report `{}` has said that it has no objection.
        const approved = job.readOnly && endsInEmptyReport(session.message);
        const outcome = session.outcome(failure, readReport(job.reportFile));
        return approved ? { ...outcome, report: { ...outcome.report, approved } } : outcome;
      } finally {
        headStart.releaseWaiters();
        session.close();
        rmSync(promptFile, { force: true, recursive: true });
      }
    },
  };
}

function argumentsFor(
  job: Job,
  { args, permissions }: Adapter,
  { model, args: extra = [] }: AgentSettings,
  owner: OwnerSetup,
  permissionArgs = owner.permissions ?? permissions.args,
): string[] {
  const replaced = extra.some((arg) => permissions.replacedBy.includes(arg.replace(/=.*/s, "")));
  return [
    ...args(job),
    ...(owner.args ?? []),
    ...(replaced ? [] : permissionArgs),
    ...(model ? ["--model", model] : []),
    ...extra,
  ];
}

/** The model that the settings ask for. One in `args` comes later on the command line, so it wins. */
function requestedModel({ model, args = [] }: AgentSettings): string | undefined {
  const words = args.flatMap((arg) => arg.split(/(?<=^--model)=/));
  const flag = words.findLastIndex((word) => word === "--model" || word === "-m");
  return flag === -1 ? model : words[flag + 1];
}

/** The text for stdin: the prompt itself, or the path of a file that holds it if it is too long. */
function stdinFor(prompt: string, file: string): string {
  if (prompt.length <= MAX_PROMPT_CHARS) return prompt;
  writeFileSync(file, prompt, { mode: 0o600 });
  return `Your task is too long for one message, so it is in the file ${file}\nRead all of that file, then do the task.\n`;
}

async function runCli(
  job: Job,
  adapter: Adapter,
  session: Session,
  launch: Launch,
): Promise<AgentFailure | null> {
  const { transcript } = session;
  const interpreter = adapter.interpret(session);
  const noteDenials = adapter.watchDenials?.(job);
  const leftOut = (bytes: number) =>
    transcript.line(`[… a line of ${count(bytes, "byte")} left out …]`);
  const stdout = new Lines(
    (line) => {
      const event = parseEvent(line);
      noteDenials?.(event);
      if (event === undefined) transcript.line(line);
      else interpreter.event(event);
    },
    (bytes) => {
      leftOut(bytes);
      session.missedLine();
    },
  );
  const stderr = new Lines((line) => {
    transcript.line(line);
    interpreter.stderr?.(line);
  }, leftOut);

  try {
    const result = await job.launch({
      ...launch,
      signal: session.signal,
      onStdout: stdout.write,
      onStderr: stderr.write,
    });
    stdout.flush();
    stderr.flush();
    if (result.stopped === null && result.exitCode !== null) interpreter.exit?.(result.exitCode);
    return session.failure(result);
  } catch (error) {
    return failureToStart(launch.command, error);
  }
}

/** Parses a line as a JSON event. Undefined if it is anything else. */
function parseEvent(line: string): unknown {
  try {
    return line.startsWith("{") ? parseJson(line) : undefined;
  } catch {
    return undefined;
  }
}
