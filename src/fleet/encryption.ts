// Encrypts the progress in heartbeats, because an agent may print a secret and Temporal stores
// heartbeats. The key reaches the worker through git, never through Temporal.

import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { logIgnored } from "../debug.ts";
import { parseJson } from "../text/data.ts";
import { type AttemptProgress, progress } from "./format.ts";

const CIPHER = "aes-256-gcm";
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

export function encryptProgress(key: string, value: AttemptProgress): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, "hex"), nonce);
  return Buffer.concat([
    nonce,
    cipher.update(JSON.stringify(value)),
    cipher.final(),
    cipher.getAuthTag(),
  ]).toString("base64");
}

/** Decrypts a heartbeat. Null for anything that was not encrypted with `key` in this format. */
export function decryptProgress(key: string, encrypted: unknown): AttemptProgress | null {
  try {
    const bytes = Buffer.from(String(encrypted), "base64");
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
    return progress.parse(parseJson(json.toString()));
  } catch (error) {
    if (encrypted) logIgnored("decrypting a heartbeat", error);
    return null;
  }
}
