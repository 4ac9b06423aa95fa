import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { readTextFile } from "../text/read.ts";

/** Writes a token atomically, to a file that only its owner can read. */
export function writeTokenFile(file: string, token: string): void {
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${token}\n`, { mode: 0o600 });
  renameSync(draft, file);
}

export function readTokenFile(file: string): string {
  return readTextFile(file, 2 ** 20).trim();
}
