// Where a run's sockets and its owner's token are kept.

import { mkdtempSync, rmSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors.ts";
import { ensurePrivateFolder, USER_FOLDER } from "../process/user-folder.ts";
import type { Home } from "../store/home.ts";

/**
 * A socket's path is limited to 104 bytes on macOS. This leaves room for a run's folder and a name
 * in it.
 */
const MAX_FOLDER_PATH_LENGTH = 76;

/**
 * Makes a folder for one run's sockets. If another user has taken the name in /tmp, it uses the
 * store.
 */
export function newSocketFolder(home: Pick<Home, "path">, usual = USER_FOLDER): string {
  const parent = parentsFor(home, usual).find(
    (folder) => Buffer.byteLength(folder) <= MAX_FOLDER_PATH_LENGTH && ensurePrivateFolder(folder),
  );
  if (!parent) {
    throw new UserError(
      `${usual} is not a folder that only you can enter, so the run has no place for its socket; remove it, or set PROCTOR_HOME to a shorter path.`,
    );
  }
  return mkdtempSync(`${parent}/`);
}

/**
 * The file that holds the owner's token for a socket. It is in the store, which a sandbox hides.
 */
export function ownerTokenFile(home: Pick<Home, "path">, socket: string): string {
  return path.join(home.path, "tokens", path.basename(path.dirname(socket)));
}

/** Removes the folder of `socket`, and its owner's token. */
export function removeSockets(home: Pick<Home, "path">, socket: string): void {
  const folder = path.dirname(socket);
  rmSync(ownerTokenFile(home, socket), { force: true });
  // Check the parent's owner first: after a reboot, another user may have taken its name in /tmp.
  if (parentsFor(home).includes(path.dirname(folder)) && ensurePrivateFolder(path.dirname(folder)))
    rmSync(folder, { recursive: true, force: true });
}

function parentsFor(home: Pick<Home, "path">, usual = USER_FOLDER): string[] {
  return [usual, path.join(home.path, "sockets")];
}
