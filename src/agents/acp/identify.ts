import { runProcess } from "../../process/run.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { failureOfEnding, failureToStart, LastOutput } from "../ending.ts";
import type { Program } from "./agent.ts";
import { converse } from "./connection.ts";
import { failureOfError } from "./failures.ts";

const LIMITS = { timeoutMs: 30_000, stallMs: 30_000 };

/** The name and version that an agent gives when it is greeted, or why it did not. No session is opened. */
export async function identify(
  program: Program,
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<{ answered: boolean; text: string }> {
  const last = new LastOutput();
  try {
    const { ending, value, error } = await converse(
      (spec) => runProcess({ ...spec, ...LIMITS, cwd, owner: "doctor" }),
      { ...program, env, onStderr: (chunk) => last.write(chunk) },
      {
        stray: (line) => last.write(`${line}\n`),
        update() {},
        permit: () => ({ outcome: "cancelled" }),
        talk: async (_, { agentInfo }) =>
          `${agentInfo?.name || "an unnamed agent"} ${agentInfo?.version ?? ""}`,
      },
    );
    if (value !== undefined) return { answered: true, text: oneLine(printable(value), 120) };
    const failure =
      error === undefined ? failureOfEnding(ending, LIMITS, last.text()) : failureOfError(error);
    return { answered: false, text: failure?.message ?? "The agent exited without answering." };
  } catch (error) {
    return { answered: false, text: failureToStart(program.command, error).message };
  }
}
