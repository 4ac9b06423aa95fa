// Records each service's `stop` command while the service is up, so that it still runs after proctor
// was killed. Ending processes is not enough for a service that lives elsewhere, as a container does.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../../debug.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { Capture } from "../../process/capture.ts";
import { runProcess, succeeded } from "../../process/run.ts";
import { oneLine } from "../../text/clip.ts";
import { worktreeVariables } from "../environment/worktree-variables.ts";
import { reservePorts } from "./ports.ts";

export const STOP_TIMEOUT_MS = 60_000;
const FOLDER = "pending-stops";

interface PendingStop {
  name: string;
  command: string;
  worktree: string;
  dataFolder: string;
  port: number;
  /** `[env]` as it was written. Once expanded, it could hold secrets. */
  declared: Record<string, string>;
}

let recordCount = 0;

/** Saves `stop` in a workspace's folder, and returns a function that removes it again. */
export function recordStop(workspace: string, stop: PendingStop): () => void {
  const file = path.join(workspace, FOLDER, `${String(++recordCount).padStart(9, "0")}.json`);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(stop), { mode: 0o600 });
  return () => rmSync(file, { force: true });
}

/**
 * The records in the workspaces under `folder`, the latest of each workspace first. Their owner
 * must be dead.
 */
export function pendingStopsIn(folder: string): string[] {
  const entries = (parent: string) =>
    existsSync(parent) ? readdirSync(parent).map((name) => path.join(parent, name)) : [];
  return entries(folder).flatMap((workspace) =>
    entries(path.join(workspace, FOLDER)).sort().reverse(),
  );
}

/** Runs and removes the records in `files`. Resolves to a warning for each command that failed. */
export async function runPendingStops(
  files: string[],
  owner: string,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const file of files) {
    try {
      const warning = await runStop(JSON.parse(readFileSync(file, "utf8")), owner, env);
      if (warning) warnings.push(warning);
    } catch (error) {
      // The record was cut short, so its service never started. Or another process has run it.
      logIgnored("reading a service's stop command", error);
    }
    rmSync(file, { force: true });
  }
  return warnings;
}

async function runStop(stop: PendingStop, owner: string, env: NodeJS.ProcessEnv) {
  const { name, command, worktree, dataFolder, port, declared } = stop;
  // If another worktree has these ports by now, the command could stop that worktree's service.
  const ports = await reservePorts(port);
  if (!ports) return stopFailure(name, `Another worktree now has port ${port}, so it was not run.`);
  const output = new Capture(0, 600);
  try {
    const variables = worktreeVariables({ worktree, port, declared }, env);
    const result = await runProcess({
      command: "/bin/sh",
      args: ["-c", command],
      cwd: worktree,
      env: { ...withoutGitLocation(env), ...variables, PROCTOR_SERVICE_DIR: dataFolder },
      granted: Object.keys(variables),
      owner,
      timeoutMs: STOP_TIMEOUT_MS,
      onStdout: output.write,
      onStderr: output.write,
    });
    return succeeded(result) ? null : stopFailure(name, output.text());
  } catch (error) {
    return stopFailure(name, String(error));
  } finally {
    ports.release();
  }
}

export function stopFailure(name: string, output: string): string {
  const warning = `The \`stop\` command of the service ${name} failed. Proctor ends its processes, but not what it left elsewhere, such as containers.`;
  return `${warning} ${oneLine(output, 600)}`.trim();
}
