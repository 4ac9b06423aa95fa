// Checks a branch again from its receipts alone. It reads nothing from the store.

import type { Settings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { Check } from "../plan/plan.ts";
import type { CheckResult } from "../rules/verification.ts";
import { short } from "../text/clip.ts";
import { recheck } from "../verify/audit.ts";
import { describeFailure, resultOf } from "../verify/checks.ts";
import { flawInReceipt, type Receipt, readReceipt } from "../verify/receipt.ts";
import { WorkspaceCache } from "../workspace/cache.ts";

export interface AuditedCommit {
  id: string;
  subject: string;
  /** Null unless it is whole. `flaw` then says why. */
  receipt: Receipt | null;
  flaw: string | null;
}

export interface AuditFinding extends AuditedCommit {
  fault: string | null;
  output: string;
  results: CheckResult[];
}

/** Every commit since `base`, those that came in through a merge too, oldest first. */
export async function readCommits(
  { git, objects }: Repository,
  { base, tip }: { base: string; tip: string },
): Promise<AuditedCommit[]> {
  const lines = (
    await git.text(["rev-list", "--reverse", "--topo-order", "--parents", tip, `^${base}`, "--"])
  )
    .split("\n")
    .filter(Boolean);
  const commits = await Promise.all(
    lines.map(async (line) => {
      const [id = "", ...fetchedParents] = line.split(" ");
      const commit = await objects.commit(id);
      // The commits that a shallow clone lacks would otherwise pass unseen.
      if (fetchedParents.length < commit.parents.length) {
        throw new UserError(
          `This clone is shallow, and lacks the history before ${short(id)}; get it with \`git fetch --unshallow\`.`,
        );
      }
      return commit;
    }),
  );
  return commits.map(({ id, message }) => {
    const flaw = flawInReceipt(message);
    return {
      id,
      subject: message.split("\n")[0] ?? "",
      receipt: flaw ? null : readReceipt(message),
      flaw,
    };
  });
}

interface Audit extends CommandContext {
  settings: Settings;
  env: NodeJS.ProcessEnv;
  commits: AuditedCommit[];
  more: Check[];
  /** The auditor's set-up command, in place of the receipts'. */
  setup: string | undefined;
  signal: AbortSignal;
}

export async function auditCommits(
  audit: Audit,
  onFinding: (finding: AuditFinding) => void,
): Promise<AuditFinding[]> {
  const workshops = new WorkspaceCache(audit);
  const examine = async (commit: AuditedCommit): Promise<AuditFinding> => {
    if (!commit.receipt)
      return {
        ...commit,
        fault: commit.flaw ?? "Its receipt cannot be read.",
        output: "",
        results: [],
      };
    const { checks } = workshops.forSetup(audit.setup ?? commit.receipt.setup);
    const measured = await recheck(
      { repository: audit.repository, checks },
      commit.id,
      commit.receipt,
      audit.more,
      audit.signal,
    );
    const failure = measured.find(({ passed }) => !passed);
    return {
      ...commit,
      fault: failure ? `${describeFailure(failure)}.` : null,
      output: failure?.output ?? "",
      results: measured.map(resultOf),
    };
  };

  try {
    const pending = audit.commits.map(examine);
    for (const finding of pending) finding.catch(() => {}); // Each is awaited in its turn.
    const findings: AuditFinding[] = [];
    for (const finding of pending) {
      findings.push(await finding);
      onFinding(await finding);
    }
    return findings;
  } finally {
    await workshops.close();
  }
}
