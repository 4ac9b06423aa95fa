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
    const stats = lstatSync(folder);
    return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
  } catch (error) {
    logIgnored(`making the private folder ${folder}`, error);
    return false;
  }
}
