// `proctor backup`: the database as it stands at one moment, whatever is running.
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { codeOf, diskFull, messageOf, UserError } from "../errors.ts";
import { Home } from "../store/home.ts";
import { Store } from "../store/store.ts";
import { formatBytes } from "../text/bytes.ts";
import { printable } from "../text/printable.ts";

const PRIVATE = { flag: "wx", mode: 0o600 };

export function backupCommand(given: string | undefined): number {
  const home = new Home(process.env);
  if (!existsSync(home.database))
    throw new UserError(
      `There is no store in ${home.path} to back up; if yours is elsewhere, set PROCTOR_HOME.`,
    );
  const file = destination(home, given);

  const store = new Store(process.env);
  try {
    copy(store, file);
  } catch (error) {
    const cause = error instanceof UserError ? (error.cause ?? error) : error;
    throw new UserError(
      diskFull(cause) ??
        `Cannot write ${file} (${codeOf(error) ?? messageOf(cause)}); choose another place.`,
    );
  } finally {
    store.close();
  }

  const lines = [
    `Backed up to ${file} (${formatBytes(statSync(file).size)}).`,
    "It holds every run, served task and deal, with your private limits, so only you can read it.",
    `It does not hold the logs, tokens and served plans' files in ${home.path},`,
    "nor any code: branches and refs/proctor/ are in each repository.",
    `To restore it, stop proctor, move ${path.basename(home.database)}* out of that folder, and copy this in as ${path.basename(home.database)}.`,
  ];
  console.log(printable(lines.join("\n")));
  return 0;
}

/** By default in the store's folder, since a file in a checkout is one `git add` away from being published. */
function destination(home: Home, given: string | undefined): string {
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

/** The copy gets its name only once it is whole. */
function copy(store: Store, file: string): void {
  const partial = `${file}.${process.pid}.partial`;
  writeFileSync(partial, "", PRIVATE);
  try {
    store.copyInto(partial);
    writeFileSync(file, "", PRIVATE); // Renaming alone would replace a file that has appeared meanwhile.
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}
