// Keeps the mark of each process group in a file. On macOS, `ps` hides the environment of system
// programs such as /bin/sh, so after a crash nothing else would say whose a shell agent is.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../../debug.ts";
import { marksIn, type ProcessMark } from "../marks.ts";
import { ensurePrivateFolder, USER_FOLDER } from "../user-folder.ts";
import type { ProcessEntry } from "./types.ts";

const FOLDER = path.join(USER_FOLDER, "groups");

const isUsable = () => ensurePrivateFolder(USER_FOLDER) && ensurePrivateFolder(FOLDER);

/** The start time is in the name, so a record never fits a later process with the same id. */
const nameFor = ({ pid, started }: ProcessEntry) => `${pid}-${started.replace(/\W+/g, "-")}`;

/** Returns a function that removes the record. */
export function recordGroup(leader: ProcessEntry, mark: ProcessMark): () => void {
  if (!isUsable()) return () => {};
  const file = path.join(FOLDER, nameFor(leader));
  try {
    writeFileSync(file, `${mark.name}=${mark.owner}`);
  } catch (error) {
    logIgnored("recording a process group", error);
  }
  return () => rmSync(file, { force: true });
}

/** Gives each recorded leader its mark, if `ps` did not show it. */
export function withRecordedMarks(entries: ProcessEntry[]): ProcessEntry[] {
  const recorded = new Set(isUsable() ? readdirSync(FOLDER) : []);
  return entries.map((entry) =>
    entry.marks.length === 0 && recorded.has(nameFor(entry))
      ? { ...entry, marks: recordedMarks(entry) }
      : entry,
  );
}

function recordedMarks(leader: ProcessEntry): ProcessMark[] {
  try {
    return marksIn(readFileSync(path.join(FOLDER, nameFor(leader)), "latin1"));
  } catch {
    return []; // The group has just ended.
  }
}
