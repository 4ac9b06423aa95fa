// Finds the message of the last commit that an agent made in its worktree. The agent controls that
// `.git` and its configuration, so git is never run there: a few files are read as plain data.
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { inflateSync } from "node:zlib";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import type { Outcome } from "./agent.ts";
import { reportOf } from "./report.ts";

export const MAX_COMMIT_BYTES = 2 ** 20;

/** Gives `outcome` the message of the raw git `commit`, unless its report proposes one. */
export function withMessageOf(commit: string | null, outcome: Outcome): Outcome {
  const message = outcome.report.commit_message ? null : messageIn(commit);
  if (message === null) return outcome;
  return { ...outcome, report: { ...outcome.report, ...reportOf({ commit_message: message }) } };
}

/** The message of the raw git `commit`, or null if it does not describe the work. */
export function messageIn(commit: string | null): string | null {
  if (!commit) return null;
  const [header = "", ...paragraphs] = commit.split("\n\n");
  const message = paragraphs.join("\n\n");
  // Git itself words a merge or a fixup, and those words do not describe the step.
  const isGits = /\nparent .*\nparent /.test(header) || /^(fixup|squash|amend)! /.test(message);
  return isGits ? null : message;
}

/**
 * The raw commit at the worktree's HEAD, if the agent made it. Every other commit is borrowed from
 * the user's repository, and so has no file of its own here.
 */
export function ownCommitIn(checkout: string): string | null {
  const read = (file: string) => readSmallFile(path.join(checkout, ".git", file));
  try {
    const head = read("HEAD").toString().trim();
    const ref = head.match(/^ref: (refs\/heads\/(?!.*\.\.).+)$/)?.[1];
    const id = ref ? read(ref).toString().trim() : head;
    if (!/^[\da-f]{40,64}$/.test(id)) return null;
    const stored = read(`objects/${id.slice(0, 2)}/${id.slice(2)}`);
    const object = inflateSync(stored, { maxOutputLength: MAX_COMMIT_BYTES }).toString();
    return object.startsWith("commit ") ? object.slice(object.indexOf("\0") + 1) : null;
  } catch (error) {
    if (codeOf(error) !== "ENOENT") logIgnored("reading an agent's own commit", error);
    return null;
  }
}

/** Empty for anything but a small regular file. A link is not followed, nor a pipe waited on. */
function readSmallFile(file: string): Buffer {
  const fd = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= MAX_COMMIT_BYTES ? readFileSync(fd) : Buffer.alloc(0);
  } finally {
    closeSync(fd);
  }
}
