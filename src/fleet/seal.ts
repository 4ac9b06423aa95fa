// An agent may print a secret, and Temporal stores heartbeats. So they are sealed with a key that travels only by git.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { type Progress, progress } from "./format.ts";

const CIPHER = "aes-256-gcm";
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

export function seal(key: string, value: Progress): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, "hex"), nonce);
  return Buffer.concat([
    nonce,
    cipher.update(JSON.stringify(value)),
    cipher.final(),
    cipher.getAuthTag(),
  ]).toString("base64");
}

/** Null for anything that the holder of `key` did not seal in this format. */
export function unseal(key: string, sealed: unknown): Progress | null {
  try {
    const bytes = Buffer.from(String(sealed), "base64");
    const decipher = createDecipheriv(
      CIPHER,
      Buffer.from(key, "hex"),
      bytes.subarray(0, NONCE_BYTES),
    );
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const json = Buffer.concat([
      decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]);
    return progress.parse(JSON.parse(json.toString()));
  } catch {
    return null;
  }
}
