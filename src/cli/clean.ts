import { clean } from "../actions/clean/clean.ts";
import { formatBytes } from "../text/bytes.ts";
import { printable } from "../text/printable.ts";

export async function cleanCommand(flags: { dryRun?: boolean; olderThan?: string }) {
  const freed = await clean({ ...flags, onProgress: (line) => console.log(printable(line)) });
  if (freed === null) console.log("There is nothing to clean.");
  else console.log(`${flags.dryRun ? "Would free" : "Freed"} ${formatBytes(freed)}.`);
  return 0;
}
