import { lstatSync, mkdirSync, mkdtempSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors.ts";
import type { Home } from "../store/home.ts";

/** A socket's path is limited to 104 bytes on macOS. This leaves room for a run's folder and a name in it. */
const LONGEST_FOLDER = 76;

/** Holds the sockets of all this user's runs, whatever their `TMPDIR`, so that a sandbox can hide them all. */
export const SOCKET_FOLDER = `/tmp/proctor-${process.getuid?.()}`;

/** A new folder for one run's sockets. Anybody can take a name in /tmp, so the store is the second choice. */
export function newSocketFolder(home: Pick<Home, "path">, usual = SOCKET_FOLDER): string {
  const parent = [usual, path.join(home.path, "sockets")].find(
    (folder) => Buffer.byteLength(folder) <= LONGEST_FOLDER && claim(folder),
  );
  if (!parent) {
    throw new UserError(
      `${usual} is not a folder that only you can enter, so the run has no place for its socket; remove it, or set PROCTOR_HOME to a shorter path.`,
    );
  }
  return mkdtempSync(`${parent}/`);
}

function claim(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stats = lstatSync(folder);
    return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
  } catch {
    return false;
  }
}
