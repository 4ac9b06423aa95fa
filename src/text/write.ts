import {
  chmodSync,
  existsSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";

/**
 * Writes a user's file by renaming, so that a reader never sees half of it, and a crash or a full
 * disk leaves the old text intact. The file keeps its mode, and a link to it stays a link.
 */
export function writeAtomically(file: string, text: string): void {
  const exists = existsSync(file);
  const target = exists ? realpathSync(file) : file;
  const next = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(next, text, { flush: true });
    if (exists) chmodSync(next, statSync(target).mode);
    renameSync(next, target);
  } finally {
    rmSync(next, { force: true });
  }
}
