import { lstatSync, mkdirSync } from "node:fs";
import { logIgnored } from "../debug.ts";

/**
 * Holds the sockets and other short-lived files of all this user's runs. It does not follow
 * `TMPDIR`, so that its path is short and a sandbox can hide every run's sockets at once.
 */
export const USER_FOLDER = `/tmp/proctor-${process.getuid?.()}`;

/** Makes the folder if it is missing, and returns whether only this user can enter it. */
export function ensurePrivateFolder(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return isPrivateFolder(folder);
  } catch (error) {
    logIgnored(`making the private folder ${folder}`, error);
    return false;
  }
}

/** Whether `folder` is a real folder, not a link, that only this user can enter. */
export function isPrivateFolder(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return false;
  return stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}
