// Resolves the paths that the sandbox opens up or hides.
import { realpathSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { UserError } from "../../errors.ts";
import { contains } from "./policy.ts";

/** The real paths, with links resolved, of the `files` that exist. */
export function realPaths(files: (string | undefined)[]): string[] {
  return files.flatMap((file) => {
    try {
      return file ? realpathSync.native(file) : [];
    } catch {
      return []; // The path does not exist, or cannot be reached.
    }
  });
}

export const homeOf = (env: NodeJS.ProcessEnv) => env.HOME || os.homedir();

/**
 * The real path of an entry of `sandbox-write`, which may not touch any of the `guarded` folders.
 */
export function grantedPath(
  entry: string,
  root: string,
  guarded: string[],
  env: NodeJS.ProcessEnv,
): string {
  const file = path.resolve(
    root,
    entry.replace(/^~(?=\/|$)/, () => homeOf(env)),
  );
  const [real] = realPaths([file]);
  if (!real)
    throw new UserError(
      `sandbox-write names ${file}, which does not exist; create it, or take it out.`,
    );
  const clash = guarded.find((folder) => contains(folder, real) || contains(real, folder));
  if (clash) {
    throw new UserError(
      `sandbox-write names ${file}, which would open up ${clash}; name a path apart from the repository and from proctor's own files.`,
    );
  }
  return real;
}

/**
 * The sockets of services, such as Docker and systemd, that would start a process outside the
 * sandbox for whoever asks.
 */
export function serviceSockets(env: NodeJS.ProcessEnv): string[] {
  const system = [
    "user",
    "dbus",
    "systemd/private",
    "screen",
    "docker.sock",
    "docker",
    "containerd",
    "podman",
  ];
  const own = [".docker/run", ".docker/desktop"];
  return [
    ...system.map((name) => path.join("/var/run", name)),
    ...own.map((name) => path.join(homeOf(env), name)),
    ...(env.XDG_RUNTIME_DIR?.startsWith("/run/") ? [env.XDG_RUNTIME_DIR] : []),
  ];
}
