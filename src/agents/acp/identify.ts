import { runProcess } from "../../process/run.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { failureOfExit, failureToStart, LastOutput } from "../exit.ts";
import type { AcpProgram } from "./agent.ts";
import { withConnection } from "./connection.ts";
import { failureOfError } from "./failures.ts";

const LIMITS = { timeoutMs: 30_000, stallMs: 30_000 };

/** Asks an ACP agent for its name and version, or says why that failed. No session is opened. */
export async function identify(
  program: AcpProgram,
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<{ answered: boolean; text: string }> {
  const last = new LastOutput();
  try {
    const { exit, value, error } = await withConnection(
      (spec) => runProcess({ ...spec, ...LIMITS, cwd, owner: "doctor" }),
      { ...program, env, onStderr: (chunk) => last.write(chunk) },
      {
        otherOutput: (line) => last.write(`${line}\n`),
        update() {},
        permit: () => ({ outcome: "cancelled" }),
        exchange: async (_, { agentInfo }) =>
          `${agentInfo?.name || "an unnamed agent"} ${agentInfo?.version ?? ""}`,
      },
    );
    if (value !== undefined) return { answered: true, text: oneLine(printable(value), 120) };
    const failure =
      error === undefined ? failureOfExit(exit, LIMITS, last.text()) : failureOfError(error);
    return { answered: false, text: failure?.message ?? "The agent exited without answering." };
  } catch (error) {
    return { answered: false, text: failureToStart(program.command, error).message };
  }
}
