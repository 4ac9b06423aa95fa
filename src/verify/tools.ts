import type { Committer } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { Check } from "../plan/plan.ts";
import type { Checks } from "./checks.ts";
import type { KnownSecrets } from "./credentials/known.ts";
import type { Guards } from "./guards/guards.ts";
import type { Merger } from "./merger.ts";
import type { Suite } from "./suite.ts";

/** What staging, the gates and the final sweep work with. A run has one. */
export interface VerifyTools {
  repository: Repository;
  merger: Merger;
  checks: Checks;
  guards: Guards;
  suite: Suite;
  /** Makes a commit that may land: in the user's name, and signed if they sign theirs. */
  commit: Committer;
  /** The checks that every landing must pass. */
  planChecks: Check[];
  /** Every command that this run may run as a check. The scripts that they call are guarded. */
  commands(): string[];
  /** The plan and proctor.toml. They say what is checked, so only `step-edits:` may change them. */
  protectedFiles: string[];
  /** The `--setup` command, which receipts record. */
  setup: string | null;
  /** What no candidate may commit: the environment's secrets and the files under `copy`. */
  knownSecrets: Promise<KnownSecrets>;
  /** Keeps credentials that were found in a candidate out of what the run stores. */
  maskFromNowOn?(values: string[]): void;
  /** How many further runs of a check may be spent on one step's proof and tricks together. */
  proofRuns: number;
  testEdits: "review" | "allow";
}

/** What it takes to run a check on an altered commit. */
export type CheckTools = Pick<VerifyTools, "repository" | "checks">;
