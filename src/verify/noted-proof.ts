// Reads the proof that git notes record. Anyone who can push may have written a note.

import * as z from "zod";
import { logIgnored } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import type { ProofStatus } from "../rules/proof-summary.ts";
import { proofOf } from "../rules/verification.ts";
import { parseJson } from "../text/data.ts";
import { NOTES_REF } from "./notes.ts";

/** A note from release 0.1.0 has only the grade. */
const noteSchema = z.object({
  grade: z.enum(["checked", "suite", "judgment"]),
  proof: z.enum(["hidden", "check", "tests", "none"]).optional(),
  proofPending: z.boolean().default(false),
  proofNote: z.string().nullable().default(null),
  doubts: z
    .array(z.object({ kind: z.string(), file: z.string(), line: z.number(), text: z.string() }))
    .default([]),
});

/** The proof of each commit from `base` to `tip` that has a readable note, by the commit's id. */
export async function readNotedProof(
  { git }: Repository,
  base: string,
  tip: string,
): Promise<Map<string, ProofStatus>> {
  const notes = ["--no-show-signature", "--no-notes", `--notes=${NOTES_REF}`, "--format=%H %N"];
  const proofs = new Map<string, ProofStatus>();
  for (const entry of await git.list(["log", "-z", ...notes, tip, `^${base}`, "--"])) {
    const [, commit, text] = /^(\w+) (\S.*)$/s.exec(entry) ?? [];
    if (!commit || !text) continue;
    try {
      const { grade, proof, ...rest } = noteSchema.parse(parseJson(text));
      proofs.set(commit, { ...rest, proof: proofOf({ grade, proof }) });
    } catch (error) {
      logIgnored(`reading the note of ${commit}`, error);
    }
  }
  return proofs;
}
