// Measures how much commits change, for reports.
import { logIgnored } from "../debug.ts";
import { GitError } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface ChangedFile {
  path: string;
  /** The path that a renamed file had. */
  from?: string;
  status: "added" | "changed" | "renamed" | "deleted";
  /** A binary file counts as no lines. */
  linesAdded: number;
  linesDeleted: number;
}

/** The files that a change touches. */
export type Footprint = ChangedFile[];

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const COMMITS_PER_CALL = 1000;
const DIFF = [
  ...["-r", "-z", "--raw", "--numstat", "-M"],
  ...["--no-ext-diff", "--no-textconv", "--ignore-submodules=none"],
];

/** What differs between two commits. Null if git cannot tell, as when one of them is gone. */
export function footprintBetween(
  repository: Repository,
  from: string,
  to: string,
): Footprint | null {
  if (from === to) return [];
  const output = tryGit(repository, ["diff-tree", ...DIFF, from, to, "--"]);
  return output === null ? null : (parse(output).get("") ?? []);
}

/** What each commit changes, by its id. One that git cannot measure is left out. */
export function footprintsOf(repository: Repository, commits: string[]): Map<string, Footprint> {
  const log = ["log", "--no-walk", "--ignore-missing", "--no-show-signature", "--format=%H"];
  const found = new Map<string, Footprint>();
  for (let at = 0; at < commits.length; at += COMMITS_PER_CALL) {
    const some = commits.slice(at, at + COMMITS_PER_CALL);
    const output = tryGit(repository, [...log, ...DIFF, ...some, "--"]) ?? "";
    for (const [commit, footprint] of parse(output)) found.set(commit, footprint);
  }
  return found;
}

function tryGit({ git }: Repository, args: string[]): string | null {
  try {
    return git.runSync(args);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    logIgnored("measuring a change", error);
    return null;
  }
}

/**
 * Git prints a commit's id, a raw entry for each file, and then each file's line counts in the same
 * order. Files that follow no id are given under the empty string.
 */
function parse(output: string): Map<string, Footprint> {
  const fields = output.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  let files: Footprint = [];
  let counted = 0;
  const found = new Map([["", files]]);
  for (const field of fields) {
    const letter = field.match(/^\n?:.* ([A-Z])\d*$/)?.[1];
    const [, added, deleted, path] = field.match(/^([\d-]+)\t([\d-]+)\t(.*)$/s) ?? [];
    if (letter) {
      const from = letter === "R" ? next() : undefined;
      const status = STATUSES[letter] ?? "changed";
      files.push({ path: next(), from, status, linesAdded: 0, linesDeleted: 0 });
    } else if (added) {
      // A rename's two paths follow as fields of their own.
      for (let paths = path ? 0 : 2; paths > 0; paths--) next();
      const lines = { linesAdded: Number(added) || 0, linesDeleted: Number(deleted) || 0 };
      Object.assign(files[counted++] ?? {}, lines);
    } else if (field.trim()) {
      files = [];
      counted = 0;
      found.set(field.trim(), files);
    }
  }
  return found;
}
