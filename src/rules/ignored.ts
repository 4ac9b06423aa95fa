// What is said and done about the files that were left out of a candidate, by git or by proctor.
import { few, grouped } from "../text/clip.ts";
import { fenced } from "../text/markdown.ts";
import type { Classification } from "./classify.ts";
import type { IgnoredFile } from "./facts.ts";
import type { RunState, StepRecord } from "./state.ts";

export const MAX_NEW_FILES = 50_000;
/** The limit on the total size of the files that one attempt adds or edits. */
export const MAX_CHANGED_BYTES = 2 ** 30;

type Cause = NonNullable<IgnoredFile["cause"]> | "git";

/**
 * How each cause is explained, the most urgent first. `made` completes "The step made …", and the
 * others say what a person or an agent can do about it.
 */
const CAUSES: Record<Cause, { made: string; person(step: string): string; agent: string }> = {
  size: {
    made: "files that are too many or too large",
    person: () => "Have git ignore what is generated or downloaded, or split the step.",
    agent:
      "If they are generated or downloaded, add them to .gitignore or delete them before you exit. " +
      'If the step cannot do without them, report it as "blocked".',
  },
  git: {
    made: "files that git ignores",
    person: (step) =>
      `If they belong in the repository, say so with \`proctor tell --step ${step} TEXT\`.`,
    agent:
      "If one is source, write it again, and narrow the rule or add a `!` rule to .gitignore; `git add -f` is not enough. " +
      "If it is generated, leave it out.",
  },
  unstorable: {
    made: "files that git cannot store",
    person: () => "If a test needs one, it has to make it when it runs.",
    agent: "If one is source, give it another name. If a test needs one, let the test make it.",
  },
  "by-product": {
    made: "by-products",
    person: (step) =>
      `Add them to .gitignore; or, if one belongs in the repository, say \`proctor tell --step ${step} "Commit PATH"\`.`,
    agent:
      "Checks run without them, so declare each dependency in the project's manifest. " +
      "Committing them does not help. If the step needs a clone's files in the repository, delete the clone's `.git`.",
  },
};

function byCause(files: IgnoredFile[]) {
  return Object.entries(CAUSES)
    .map(([name, words]) => ({
      ...words,
      files: files.filter(({ cause = "git" }) => cause === name),
    }))
    .filter((group) => group.files.length > 0);
}

/** Puts first the files that most need naming, since only so many are stored. */
export function byUrgency(files: IgnoredFile[]): IgnoredFile[] {
  const groups = byCause(files).map((group) => group.files);
  return [...groups.flatMap((group) => group.slice(0, 5)), ...groups.flatMap((g) => g.slice(5))];
}

const reasonFor = ({ rule, cause }: IgnoredFile) => (cause ? rule : `by ${rule}`);

function listIgnoredFiles(files: IgnoredFile[]): string {
  return few(files.map((file) => `${file.path} (${reasonFor(file)})`)).join(", ");
}

/**
 * A candidate that is past its limits is refused. One that imports an ignored file goes back to its
 * agent, but only once and never on its last attempt: the file may be generated, and only a check
 * can prove that it is missing.
 */
export function withIgnoredFiles(
  disposition: Classification,
  record: StepRecord,
  files: IgnoredFile[],
  attempts: number,
): Classification {
  const isEmpty = disposition.next === "refuse" && disposition.refusal.kind === "empty";
  const oversize = files.filter(({ cause }) => cause === "size");
  if (oversize.length > 0 && (isEmpty || disposition.next === "verify")) {
    const limits = `${grouped(MAX_NEW_FILES)} new files and ${MAX_CHANGED_BYTES / 2 ** 30} GB`;
    const reason = `The change is too large: ${listIgnoredFiles(oversize)}. A candidate may hold ${limits}.`;
    return { next: "refuse", refusal: { kind: "size", reason, detail: "" } };
  }
  if (files.length > 0 && isEmpty) {
    const made = byCause(files).map((group) => `${group.made}: ${listIgnoredFiles(group.files)}`);
    const reason = `The agent made only ${made.join("; and ")}.`;
    return { next: "refuse", refusal: { ...disposition.refusal, reason } };
  }
  const imported = files.filter(({ importedBy }) => importedBy);
  const wasTold = record.attempts.some(
    ({ end, ignored }) => end?.as === "refused" && ignored.some(({ cause }) => !cause),
  );
  const isLast = record.used + 1 >= attempts;
  if (disposition.next !== "verify" || imported.length === 0 || wasTold || isLast)
    return disposition;
  const reason = `${imported[0]?.importedBy} seems to import files that git ignores, which would not land: ${listIgnoredFiles(imported)}.`;
  return { next: "refuse", refusal: { kind: "ignored", reason, detail: "" } };
}

/** Warnings that name what was left out of each step's last attempt. It may be why it failed. */
export function ignoredFileWarnings({ records }: RunState): string[] {
  return [...records].flatMap(([step, { attempts }]) =>
    byCause(attempts.at(-1)?.ignored ?? []).map(
      ({ made, files, person }) =>
        `Step ${step} made ${made}, so they were left out: ${listIgnoredFiles(files)}. ${person(step)}`,
    ),
  );
}

/** Tells the next attempt what was left out of the last one. Empty if nothing was. */
export function ignoredFilesNotice(leftOut: IgnoredFile[]): string {
  const line = (file: IgnoredFile) =>
    `- ${file.path}, ${reasonFor(file)}${file.text ? `\n\n${fenced(file.text)}\n` : ""}`;
  return byCause(leftOut)
    .flatMap(({ made, files, agent }) => [
      `The last try made ${made}. These were left out, and are not in the worktree:`,
      files.map(line).join("\n"),
      agent,
    ])
    .join("\n\n");
}
