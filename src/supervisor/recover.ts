// Clears up after whichever process held the plan before.
import type { Branch } from "../git/branch.ts";
import { endOrphans } from "../process/end.ts";
import type { Fact } from "../rules/facts.ts";
import { removeFolder } from "../worktree/remove.ts";
import type { Context } from "./context.ts";
import { about } from "./lease.ts";
import type { Opened } from "./open.ts";

export async function clearUpAfter(
  parts: Opened & Pick<Context, "home" | "repository">,
  branch: Branch,
): Promise<void> {
  const { lease, home, predecessor } = parts;
  if (!predecessor) return;
  if (predecessor.died) {
    await endOrphans(home.owner(predecessor.id));
    branch.breakLock();
  }
  lease.write(({ records }) =>
    [...records.values()].flatMap(({ open }): Fact[] =>
      open && !open.proposed ? [{ type: "attempt.dropped", ...about(open), why: "the run was interrupted" }] : [],
    ),
  );
  await removeFolder(home.worktrees(predecessor.id));
}
