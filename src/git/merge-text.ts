// Merges three versions of a text file, and says where the two sides' edits overlap.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { Entry } from "../rules/verification.ts";
import type { Repository } from "./repository.ts";

/** `ours` is from the commit that is merged onto, and `theirs` from the work that is merged. */
export interface Versions<T = string> {
  base: T;
  ours: T;
  theirs: T;
}

/** Text that merged cleanly, or a hunk in which both sides changed the same lines. */
export type MergedPart = string | Versions;

export interface TextVersions extends Versions {
  /** Gives merged text the line endings and the byte order mark that the file had. */
  restore(text: string): string;
}

const BOM = "\uFEFF";
const SIDES = ["ours", "base", "theirs"] as const;
/** Far longer than git's usual markers, which a file may quote. */
const MARKER_SIZE = 61;
const MARKER = new RegExp(`^(?:[<|>]{${MARKER_SIZE}} .*|={${MARKER_SIZE}})\n`, "m");
/** `git merge-file` exits with the number of conflicts, up to 127. */
const CONFLICT_COUNTS = Array.from({ length: 127 }, (_, index) => index + 1);

export function mapVersions<A, B>(versions: Versions<A>, change: (version: A) => B): Versions<B> {
  const { base, ours, theirs } = versions;
  return { base: change(base), ours: change(ours), theirs: change(theirs) };
}

/**
 * Reads the versions of a file, each with plain line endings and a final one. Null if a side deleted
 * the file, or if it is a link, too large, or not UTF-8 text, which writing it back would damage.
 */
export async function readVersions(
  { objects }: Repository,
  entries: Versions<Entry | null>,
): Promise<TextVersions | null> {
  if (!entries.ours || !entries.theirs) return null;
  const raw = { base: "", ours: "", theirs: "" };
  for (const side of SIDES) {
    const entry = entries[side];
    if (!entry) continue;
    const text = entry.mode.startsWith("100") ? await objects.text(entry.id) : null;
    if (text === null || /[\0\uFFFD]/.test(text)) return null;
    raw[side] = text;
  }
  const bom = raw.ours.startsWith(BOM) ? BOM : "";
  const newline = /^[^\n]*\r\n/.test(raw.ours) ? "\r\n" : "\n";
  const plain = mapVersions(raw, (text) => {
    const lines = text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    return lines === "" || lines.endsWith("\n") ? lines : `${lines}\n`;
  });
  return { ...plain, restore: (text) => bom + text.replaceAll("\n", newline) };
}

/** Merges versions that `readVersions` gave, line by line. */
export async function mergeText({ git }: Repository, versions: Versions): Promise<MergedPart[]> {
  const folder = await mkdtemp(path.join(os.tmpdir(), "proctor-merge-"));
  try {
    await Promise.all(SIDES.map((side) => writeFile(path.join(folder, side), versions[side])));
    const args = ["merge-file", "--stdout", "--diff3", `--marker-size=${MARKER_SIZE}`];
    const files = SIDES.map((side) => path.join(folder, side));
    const { stdout } = await git.run([...args, ...files], { allow: CONFLICT_COUNTS });
    const pieces = stdout.split(MARKER);
    const parts: MergedPart[] = [];
    for (let at = 0; at < pieces.length; at += 4) {
      const [clean = "", ours, base = "", theirs = ""] = pieces.slice(at, at + 4);
      parts.push(clean, ...(ours === undefined ? [] : [{ base, ours, theirs }]));
    }
    return parts;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The merged text, with each hunk as `settle` has it. Null if `settle` gives null for any. */
export function joinParts<T extends string | null>(
  parts: MergedPart[],
  settle: (hunk: Versions) => T,
): string | T {
  const texts = parts.map((part) => (typeof part === "string" ? part : settle(part)));
  return texts.includes(null as T) ? (null as T) : texts.join("");
}

/** The lines of text that ends with a line break, without their breaks. */
export const linesOf = (text: string) => text.split("\n").slice(0, -1);
export const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join("");
