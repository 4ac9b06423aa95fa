import { scratchCommit } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { entryOf, treeWith } from "../../git/trees.ts";
import type { Work } from "../../rules/facts.ts";
import type { Entry } from "../../rules/verification.ts";
import { few } from "../../text/clip.ts";
import { findLeaks } from "../credentials/find.ts";
import { PASSED, type ProposalGate } from "./gate.ts";

const ADVICE =
  "Read a credential from the environment or an ignored file when the program runs. " +
  "In examples and tests, write an obvious placeholder such as `your-token-here`.";

/**
 * Refuses new credentials before a reviewer or a check sees them. The refusal names only their
 * places, and its remainder, from which the retry starts, is the work without them.
 */
export const credentialsGate: ProposalGate = {
  judges: "proposal",
  async judge({ tools, candidate: { work, changes, credentialsApproved } }) {
    if (!work || credentialsApproved) return PASSED;
    const { repository } = tools;
    const leaks = await findLeaks(repository, work.base, changes, await tools.knownSecrets);
    if (leaks.length === 0) return PASSED;
    tools.maskFromNowOn?.(leaks.flatMap(({ values }) => values));

    const places = leaks.flatMap(({ change, found }) =>
      found.map(({ what, line }) => `${what} at ${change.path}:${line}`),
    );
    return {
      refusal: {
        kind: "guard",
        reason: `It would commit ${few(places).join(", ")}.`,
        detail: ADVICE,
        files: leaks.map(({ change }) => change.path),
        remainder: await withoutLeaks(repository, work, leaks),
        credentials: true,
      },
    };
  },
};

/** `work` with the credentials that `findLeaks` found in it taken out. */
export async function withoutLeaks(
  repository: Repository,
  work: Work,
  leaks: Awaited<ReturnType<typeof findLeaks>>,
): Promise<Work> {
  const cleaned = new Map<string, Entry | null>();
  for (const { change, redacted } of leaks) {
    const entry = redacted === null ? change.before : await entryOf(repository, change, redacted);
    cleaned.set(change.path, entry);
  }
  const tree = await treeWith(repository, work.commit, cleaned);
  const commit = await scratchCommit(repository, tree, work.base, "Credentials removed");
  return { base: work.base, commit };
}
