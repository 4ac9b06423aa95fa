import { unwatchFile, watch, watchFile } from "node:fs";
import path from "node:path";
import { ignoring, logIgnored } from "../debug.ts";

const POLL_MS = 1000;

/**
 * Calls `onChange` when `file` changes, and returns a function that stops that. The file is polled
 * if the system has no file watchers left.
 */
export function onFileChange(file: string, onChange: () => void): () => void {
  try {
    const watcher = watch(
      path.dirname(file),
      (_, name) => name === path.basename(file) && onChange(),
    );
    watcher.on("error", ignoring("watching a file"));
    return () => watcher.close();
  } catch (error) {
    logIgnored("watching a file, before polling it", error);
    watchFile(file, { interval: POLL_MS }, onChange);
    return () => unwatchFile(file, onChange);
  }
}
