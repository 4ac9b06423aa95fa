// What is said and done about the new files that an ignore rule kept out of a candidate.
import { few } from "../text/clip.ts";
import type { Classification } from "./classify.ts";
import type { IgnoredFile } from "./facts.ts";
import type { RunState, StepRecord } from "./state.ts";

function listIgnoredFiles(files: IgnoredFile[]): string {
  return few(files.map(({ path, rule }) => `${path} (by ${rule})`)).join(", ");
}

/**
 * A candidate that imports an ignored file goes back to its agent, but only once and never on its
 * last attempt: the file may be generated, and only a check can prove that it is missing.
 */
export function withIgnoredFiles(
  disposition: Classification,
  record: StepRecord,
  files: IgnoredFile[],
  attempts: number,
): Classification {
  if (files.length > 0 && disposition.next === "refuse" && disposition.refusal.kind === "empty") {
    const reason = `The agent made only files that git ignores: ${listIgnoredFiles(files)}.`;
    return { next: "refuse", refusal: { ...disposition.refusal, reason } };
  }
  const imported = files.filter(({ importedBy }) => importedBy);
  const wasTold = record.attempts.some(
    ({ end, ignored }) => end?.as === "refused" && ignored.length > 0,
  );
  const isLast = record.used + 1 >= attempts;
  if (disposition.next !== "verify" || imported.length === 0 || wasTold || isLast)
    return disposition;
  const reason = `${imported[0]?.importedBy} seems to import files that git ignores, which would not land: ${listIgnoredFiles(imported)}.`;
  return { next: "refuse", refusal: { kind: "ignored", reason, detail: "" } };
}

/**
 * A warning for each step whose last attempt made files that git ignores. They may be why it
 * failed.
 */
export function ignoredFileWarnings({ records }: RunState): string[] {
  return [...records].flatMap(([step, { attempts }]) => {
    const files = attempts.at(-1)?.ignored ?? [];
    if (files.length === 0) return [];
    return `Step ${step} made files that git ignores, so they were left out: ${listIgnoredFiles(files)}. If they belong in the repository, say so with \`proctor tell --step ${step} TEXT\`.`;
  });
}
