import { createHash } from "node:crypto";

/** In hexadecimal. */
export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Of any JSON values. Steps' fingerprints and ids are stored, so this can never change. */
export function digest(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 32);
}
