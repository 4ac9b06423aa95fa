// With `hooks = true`, the repository's commit hooks see a candidate before it is verified.
import { attemptRef, setRef } from "../../git/branch.ts";
import { changesBetween } from "../../git/trees.ts";
import type { Refusal, Work } from "../../rules/facts.ts";
import type { Attempt } from "../../rules/state.ts";
import { clip, few, oneLine } from "../../text/clip.ts";
import { sha256 } from "../../text/hash.ts";
import type { Candidate, Refused } from "../../verify/candidate.ts";
import { conflictMarkersGate } from "../../verify/gates/conflict-markers.ts";
import { credentialsGate } from "../../verify/gates/credentials.ts";
import type { HookFailure } from "../../verify/hooks/runner.ts";
import type { ActiveRun } from "../active-run.ts";
import { attemptKey } from "../lease.ts";

/**
 * The candidate as the hooks leave it. That is stored, so a reviewer or a person sees the very work
 * that would land, and the hooks do not change it again after an approval or a crash.
 */
export async function throughHooks(
  run: ActiveRun,
  attempt: Attempt,
  candidate: Candidate,
  signal: AbortSignal,
): Promise<Candidate | Refused> {
  const { lease, repository, hooks, verifier } = run;
  // Commits that are on the branch already met the hooks when a person made them.
  if (!hooks || !candidate.work || candidate.isOnBranch) return candidate;
  if (attempt.hookedMessage !== undefined) return { ...candidate, message: attempt.hookedMessage };

  // A hook may print a credential, and a formatter may disguise a conflict marker.
  for (const gate of [conflictMarkersGate, credentialsGate]) {
    const verdict = await gate.judge({ tools: verifier.tools, candidate, evidence: {}, signal });
    if ("refusal" in verdict) return verdict;
  }

  const { work, failure, ...hooked } = await hooks.run(candidate.work, candidate.message, signal);
  if (failure)
    return { refusal: await refusalFor(run, failure, candidate.work, candidate.message) };
  const changes = await changesBetween(repository, work.base, work.commit);
  if (changes.length === 0)
    return { refusal: { kind: "empty", reason: "The commit hooks undid all of it.", detail: "" } };

  const message = lease.secrets.mask(hooked.message);
  const edited = await changesBetween(repository, candidate.work.commit, work.commit);
  if (edited.length > 0) {
    await setRef(repository, attemptRef(lease.state.id, attempt.serial), work.commit);
    const files = few(edited.map(({ path }) => path)).join(", ");
    lease.note(`${attempt.step}: the commit hooks changed ${files}.`);
  }
  lease.writeWhileOpen(attempt, () => [
    { type: "attempt.hooked", ...attemptKey(attempt), work, message },
  ]);
  return { ...candidate, work, changes, message };
}

async function refusalFor(
  { repository, settings }: ActiveRun,
  { event, fault, output, timedOut }: HookFailure,
  work: Work,
  message: string,
): Promise<Refusal> {
  let reason = `The repository's ${event} hook ${fault}.`;
  let detail = output;
  if (event === "commit-msg") {
    const isAgentsMessage = settings.commitMessage.includes("{message}");
    reason += ` The message began "${oneLine(message.trim().split("\n")[0] ?? "", 100)}".`;
    reason += isAgentsMessage
      ? " Another can be reported as `commit_message`."
      : ' It comes from `commit-message` in proctor.toml; with "{message}" there, agents write it.';
    detail = `The commit message was:\n${clip(message, 4000)}\n\nThe hook printed:\n${output}`;
  }
  const { tree } = await repository.objects.commit(work.commit);
  const signature = timedOut ? undefined : sha256(JSON.stringify([tree, message, reason]));
  return { kind: "hook", reason, detail, signature };
}
