// The parts of Gitea's answers that proctor reads.
import * as z from "zod";
import { optionalText, timestamp } from "../api.ts";
import type { CiCheck, Login, PullRequest } from "../forge.ts";

/** Gitea has no draft flag. A pull request is a draft while its title starts like this. */
export const DRAFT_PREFIX = /^(WIP:|\[WIP\])\s*/i;

/** Deleted accounts and the Actions bot have ids below 1. */
export const user = z
  .object({ id: z.number(), login: z.string() })
  .nullish()
  .transform((account): Login => (account && account.id > 0 ? account.login : null));

const branch = z.object({
  /** Unlike `ref`, this still names the branch once it has been deleted. */
  label: z.string(),
  sha: z.string(),
  repo: z.object({ full_name: z.string() }).nullish(),
});

export const pull = z.object({
  id: z.number(),
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: optionalText,
  state: z.enum(["open", "closed"]),
  merged: z.boolean(),
  mergeable: z.boolean(),
  draft: z.boolean().optional(),
  head: branch,
  base: branch,
});

export function toPullRequest(raw: z.infer<typeof pull>): PullRequest {
  const isDraft = raw.draft ?? DRAFT_PREFIX.test(raw.title);
  return {
    number: raw.number,
    url: raw.html_url,
    title: raw.title.replace(DRAFT_PREFIX, ""),
    body: raw.body,
    state: raw.merged ? "merged" : raw.state,
    isDraft,
    branch: raw.head.label,
    head: raw.head.sha,
    base: raw.base.label,
    // Gitea calls every draft unmergeable.
    hasConflict: isDraft || raw.state !== "open" ? null : !raw.mergeable,
  };
}

const post = z.object({
  id: z.number(),
  html_url: z.string(),
  user,
  /** Set on what was migrated from another forge. `user` is then whoever migrated it. */
  original_author: optionalText,
  body: optionalText,
  updated_at: timestamp,
});

export const authorOf = (raw: z.infer<typeof post>): Login =>
  raw.original_author ? null : raw.user;

export const comment = post.extend({ created_at: timestamp });

export const review = post.extend({
  state: z.string(),
  submitted_at: timestamp,
  dismissed: z.boolean(),
  stale: z.boolean(),
  comments_count: z.number(),
});

export const lineComment = comment.extend({
  path: z.string(),
  /** The line in the new file, or 0 if `original_position` gives one in the old file. */
  position: z.number(),
  original_position: z.number(),
  resolver: z.unknown(),
});

export const issue = comment.extend({
  number: z.number(),
  title: z.string(),
  state: z.string(),
  labels: z.array(z.object({ name: z.string() })).nullish(),
  repository: z.object({ full_name: z.string() }),
});

export const timelineEvent = z.object({
  id: z.number(),
  type: z.string(),
  user,
  created_at: timestamp,
  /** For a label, "1" if it was added and empty if it was removed. */
  body: optionalText,
  label: z.object({ name: z.string() }).nullish(),
});

export const contentHistory = z.object({
  results: z.array(z.object({ name: z.string(), value: z.number() })).nullable(),
});

const CHECK_STATES: Record<string, CiCheck["state"]> = {
  success: "passed",
  failure: "failed",
  error: "failed",
  warning: "neutral",
  skipped: "neutral",
};

export const statuses = z
  .object({
    statuses: z
      .array(
        z.object({
          id: z.number(),
          context: z.string(),
          status: z.string().transform((name) => CHECK_STATES[name] ?? "pending"),
          description: optionalText,
          target_url: optionalText,
        }),
      )
      .nullish(),
  })
  .transform((raw) => raw.statuses ?? []);

const linked = z.array(z.object({ id: z.number(), html_url: z.string() })).nullish();
export const runs = z.object({ workflow_runs: linked }).transform((raw) => raw.workflow_runs ?? []);
export const jobs = z.object({ jobs: linked }).transform((raw) => raw.jobs ?? []);

/** Gitea gives some empty lists as null. */
export const listOf = <Item>(item: z.ZodType<Item>) =>
  z
    .array(item)
    .nullable()
    .transform((items) => items ?? []);
