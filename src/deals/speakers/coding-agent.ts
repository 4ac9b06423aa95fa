// Uses an installed coding agent as a plain model, with the agent's own login and no tools.

import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { Adapter } from "../../agents/cli/adapter.ts";
import { cliAgent } from "../../agents/cli/driver.ts";
import type { Session } from "../../agents/cli/session.ts";
import { messageOf, UserError } from "../../errors.ts";
import { Capture } from "../../process/capture.ts";
import { runProcess, succeeded } from "../../process/run.ts";
import { which } from "../../process/which.ts";
import { oneLine } from "../../text/clip.ts";
import { parseJson } from "../../text/data.ts";
import { printable } from "../../text/printable.ts";
import { type AskModel, errorOf, ModelUnavailableError } from "./ask.ts";
import { type QueryCli, TOOLLESS } from "./toolless.ts";

export interface SpeakerEnvironment {
  env: NodeJS.ProcessEnv;
  /** The owner label put on the processes that are started, so that they can be found and ended. */
  owner: string;
  signal: AbortSignal;
}

/** The agent needs no time limits of its own: the negotiation library aborts it at the deadline. */
const NO_LIMITS = { timeoutMs: Infinity, stallMs: Infinity };
const QUERY_MS = 120_000;
const QUERY_BYTES = 16 * 2 ** 20;

export async function askCodingAgent(
  name: string,
  model: string,
  environment: SpeakerEnvironment,
): Promise<AskModel> {
  const { env, owner } = environment;
  const [cli, program] = [TOOLLESS.get(name), which(name, env)];
  const refusal = `${name} cannot be run with no tools; update it, or choose another speaker.`;
  if (!cli) throw new UserError(refusal);
  if (!program)
    throw new UserError(`${name} is not on PATH; install it, or choose another speaker.`);
  const setUp = await Promise.resolve(cli.prepare(queryOf(program, environment), env)).catch(
    (error) => {
      throw new UserError(`${refusal} ${oneLine(printable(messageOf(error)), 600)}`, {
        cause: error,
      });
    },
  );

  return ({ system, data }, signal) =>
    inTempFolder(async (cwd, folder) => {
      const systemFile = path.join(folder, "system.md");
      const call = setUp(systemFile);
      for (const [file, text] of Object.entries({ [systemFile]: system, ...call.files }))
        await writeFile(file, text);

      let session: Session | undefined;
      let hasBegun = false;
      const adapter: Adapter = {
        ...cli.adapter,
        args: () => call.args,
        permissions: { args: [], replacedBy: [] },
        interpret(started) {
          session = started;
          return cli.adapter.interpret(started);
        },
      };
      const { failure } = await cliAgent(name, adapter, program, { model }).work({
        prompt: data,
        cwd,
        signal,
        env: { ...env, ...call.env },
        limits: NO_LIMITS,
        reportFile: path.join(folder, "report"),
        writable: [],
        readOnly: true,
        emit({ type }) {
          hasBegun ||= type === "activity";
        },
        launch: (spec) =>
          runProcess({
            ...spec,
            ...NO_LIMITS,
            cwd,
            owner,
            signal: AbortSignal.any([signal, spec.signal ?? signal]),
          }),
      });
      signal.throwIfAborted();
      if (!failure) return session?.message ?? "";
      const error = errorOf(
        failure.kind,
        `${name}: ${failure.message}`,
        `Log in to ${name}, then run again.`,
        `${name} could not be used`,
      );
      if (hasBegun || error instanceof ModelUnavailableError) throw error;
      throw new ModelUnavailableError(
        `${name} did not start; update it, or choose another speaker. ${failure.message}`,
        `${name} did not start; update it, or choose another speaker.`,
      );
    });
}

function queryOf(command: string, { env, owner, signal }: SpeakerEnvironment): QueryCli {
  return (...args) =>
    inTempFolder(async (cwd) => {
      const [printed, errors] = [new Capture(QUERY_BYTES, 0), new Capture(0, 400)];
      const result = await runProcess({
        command,
        args,
        cwd,
        env: { ...env, PWD: cwd },
        owner,
        signal,
        timeoutMs: QUERY_MS,
        onStdout: printed.write,
        onStderr: errors.write,
      });
      if (!succeeded(result))
        throw new Error(`Its command \`${args.join(" ")}\` failed. ${errors.text()}`);
      try {
        return parseJson(printed.text());
      } catch {
        // The parse error is dropped, because it would quote the output, which can contain API
        // keys.
        throw new Error(`Its command \`${args.join(" ")}\` printed no JSON.`);
      }
    });
}

/**
 * Calls `use` with an empty working directory inside a private temporary folder, then removes both.
 */
async function inTempFolder<T>(use: (cwd: string, folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(path.join(os.tmpdir(), "proctor-speaker-"));
  try {
    const cwd = path.join(folder, "empty");
    await mkdir(cwd);
    return await use(cwd, folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
