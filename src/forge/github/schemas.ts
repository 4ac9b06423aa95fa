// The parts of GitHub's REST answers that proctor reads.
import * as z from "zod";
import { optionalText, timestamp } from "../api.ts";
import type { CiCheck, PullRequest } from "../forge.ts";

export const listedPull = z.object({
  number: z.number(),
  state: z.enum(["open", "closed"]),
  head: z.object({
    ref: z.string(),
    sha: z.string(),
    repo: z.object({ full_name: z.string() }).nullable(),
  }),
});

export const pull = listedPull.extend({
  node_id: z.string(),
  html_url: z.string(),
  title: z.string(),
  body: optionalText,
  draft: z.boolean().default(false),
  merged: z.boolean(),
  mergeable: z.boolean().nullable(),
  base: z.object({ ref: z.string() }),
});

export function toPullRequest(raw: z.infer<typeof pull>): PullRequest {
  return {
    number: raw.number,
    url: raw.html_url,
    title: raw.title,
    body: raw.body,
    state: raw.merged ? "merged" : raw.state,
    isDraft: raw.draft,
    branch: raw.head.ref,
    head: raw.head.sha,
    base: raw.base.ref,
    hasConflict: raw.mergeable === null ? null : !raw.mergeable,
  };
}

/** A check run that has no conclusion yet is pending, like a status that says so. */
const CHECK_STATES: Record<string, CiCheck["state"]> = {
  success: "passed",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
  startup_failure: "failed",
  neutral: "neutral",
  skipped: "neutral",
  cancelled: "neutral",
  stale: "neutral",
};
const checkState = optionalText.transform((name) => CHECK_STATES[name] ?? "pending");

const status = z.object({
  id: z.number(),
  context: z.string(),
  state: checkState,
  description: optionalText,
  target_url: optionalText,
});
export const statuses = z.object({ statuses: z.array(status) }).transform((raw) => raw.statuses);

const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: checkState,
  html_url: optionalText,
  output: z.object({ title: optionalText, summary: optionalText }),
});
export const checkRuns = z
  .object({ check_runs: z.array(checkRun) })
  .transform((raw) => raw.check_runs);

export const checkRunDetails = z.object({
  app: z.object({ slug: z.string().optional() }).nullable(),
  output: z.object({ text: optionalText }),
});

export const issues = z.array(
  z.object({
    number: z.number(),
    html_url: z.string(),
    repository_url: z.string(),
    state: z.string(),
    user: z.object({ login: z.string() }).nullable(),
    title: z.string(),
    body: optionalText,
    created_at: timestamp,
    labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform((l) => l.name)])),
    /** Present if the issue is really a pull request. */
    pull_request: z.unknown().optional(),
  }),
);
