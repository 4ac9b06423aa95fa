// `proctor backup`: writes a consistent copy of the database, even while runs are writing to it.

import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { codeOf, diskFull, messageOf, UserError } from "../errors.ts";
import { StoreDamaged } from "../store/database.ts";
import { Home } from "../store/home.ts";
import { Store } from "../store/store.ts";

const PRIVATE = { flag: "wx", mode: 0o600 };

export function backup(given: string | undefined): { file: string; bytes: number; home: Home } {
  const home = new Home(process.env);
  if (!existsSync(home.database))
    throw new UserError(
      `There is no store in ${home.path} to back up; if yours is elsewhere, set PROCTOR_HOME.`,
    );
  const file = backupPath(home, given);

  const store = new Store(process.env);
  try {
    copy(store, file);
  } catch (error) {
    if (error instanceof StoreDamaged) throw error;
    const cause = error instanceof UserError ? (error.cause ?? error) : error;
    throw new UserError(
      diskFull(cause) ??
        `Cannot write ${file} (${codeOf(error) ?? messageOf(cause)}); choose another place.`,
      { cause: error },
    );
  } finally {
    store.close();
  }

  return { file, bytes: statSync(file).size, home };
}

/**
 * The file to write the backup to. The default is in the store's folder, because a file in a
 * checkout could be committed and published by accident.
 */
function backupPath(home: Home, given: string | undefined): string {
  const dated = `proctor-${new Date().toISOString().replaceAll(":", "")}.db`;
  if (given === undefined) {
    mkdirSync(home.backups, { recursive: true, mode: 0o700 });
    return path.join(home.backups, dated);
  }
  if (given === "" || given === "-")
    throw new UserError("A backup cannot go to standard output; name a file.");
  const file = path.resolve(given);
  const folder = given.endsWith("/") ? file : path.dirname(file);
  if (!existsSync(folder)) throw new UserError(`There is no folder ${folder}; make it first.`);
  if (!existsSync(file)) return file;
  if (statSync(file).isDirectory()) return path.join(file, dated);
  throw new UserError(`${file} exists, and a backup never overwrites; choose another name.`);
}

/** Writes to a temporary name and then renames, so a failed backup leaves no partial file. */
function copy(store: Store, file: string): void {
  const partial = `${file}.${process.pid}.partial`;
  writeFileSync(partial, "", PRIVATE);
  try {
    store.copyInto(partial);
    // Renaming alone would replace a file that has appeared meanwhile.
    writeFileSync(file, "", PRIVATE);
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}
