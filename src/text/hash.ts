import { createHash } from "node:crypto";

/** The SHA-256 hash of `text`, in hexadecimal. */
export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/**
 * A short hash of any JSON values. Stored step ids and fingerprints depend on it, so the method can
 * never change.
 */
export function digest(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 32);
}
