import { UserError } from "../../errors.ts";
import { runUtilitySync } from "../../process/utility.ts";
import { which } from "../../process/which.ts";
import { oneLine } from "../../text/clip.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { SandboxBackend } from "./policy.ts";
import { seatbelt } from "./seatbelt.ts";

const PROBE_TIMEOUT_MS = 20_000;

/** This system's sandbox, with its program's full path, once it has been seen to work. */
export function workingMechanism(env: NodeJS.ProcessEnv): SandboxBackend {
  const mechanism = process.platform === "darwin" ? seatbelt : bubblewrap;
  const { remedies } = mechanism;
  const program = which(mechanism.program, env);
  if (!program)
    throw new UserError(
      `--sandbox needs ${mechanism.program}, which is not on PATH; ${remedies.missing}.`,
    );

  const { status, stderr, error } = runUtilitySync(program, mechanism.probe, {
    env,
    timeout: PROBE_TIMEOUT_MS,
  });
  if (status !== 0) {
    const cause = oneLine(error?.message ?? (stderr.trim() || "it gave no reason"), 300);
    throw new UserError(
      `--sandbox cannot be had, because ${program} failed (${cause}); ${remedies.failing}.`,
      { cause: error },
    );
  }
  return { ...mechanism, program };
}
