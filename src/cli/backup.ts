import path from "node:path";
import { backup } from "../actions/backup.ts";
import { formatBytes } from "../text/bytes.ts";
import { printable } from "../text/printable.ts";

export function backupCommand(destination: string | undefined): number {
  const { file, bytes, home } = backup(destination);
  const lines = [
    `Backed up to ${file} (${formatBytes(bytes)}).`,
    "It holds every run, served task and deal, with your private limits, so only you can read it.",
    `It does not hold the logs, tokens and served plans' files in ${home.path},`,
    "nor any code: branches and refs/proctor/ are in each repository.",
    `To restore it, stop proctor, move ${path.basename(home.database)}* out of that folder, and copy this in as ${path.basename(home.database)}.`,
  ];
  console.log(printable(lines.join("\n")));
  return 0;
}
