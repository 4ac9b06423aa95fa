import { UserError } from "../../errors.ts";
import { runUtilitySync } from "../../process/utility.ts";
import { which } from "../../process/which.ts";
import { oneLine } from "../../text/clip.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { SandboxBackend } from "./policy.ts";
import { seatbelt } from "./seatbelt.ts";

const PROBE_TIMEOUT_MS = 20_000;

/** Returns this system's sandbox, with its program's full path. Throws unless a trial run works. */
export function workingMechanism(env: NodeJS.ProcessEnv): SandboxBackend {
  const backend = process.platform === "darwin" ? seatbelt : bubblewrap;
  const { remedies } = backend;
  const program = which(backend.program, env);
  if (!program)
    throw new UserError(
      `--sandbox needs ${backend.program}, which is not on PATH; ${remedies.missing}.`,
    );

  const { status, stderr, error } = runUtilitySync(program, backend.probe, {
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
  return { ...backend, program };
}
