import { existsSync } from "node:fs";
import { runUtility } from "../process/utility.ts";

/**
 * Removes a folder, even one in which a tool has made parts read-only. `rm` is several times faster
 * than `fs.rm`.
 */
export async function removeFolder(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  await runUtility("/bin/sh", [
    "-c",
    'rm -rf -- "$0" 2>/dev/null || { chmod -R -- u+rwx "$0"; rm -rf -- "$0"; }',
    folder,
  ]);
}
