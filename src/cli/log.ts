import { existsSync, readFileSync } from "node:fs";
import { latestRun, type Scope, stepNamed } from "../control/select.ts";
import { UserError } from "../errors.ts";
import { attemptRef } from "../git/branch.ts";
import { patchBetween } from "../git/trees.ts";
import { type Attempt, recordOf } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import { count } from "../text/clip.ts";
import { type AttemptFiles, attemptText, resultsOf } from "../views/attempt.ts";
import { paintFor } from "../views/style.ts";
import { inScope } from "./scope.ts";

export function logCommand(
  id: string,
  options: { run?: string; attempt?: string; full?: boolean; json?: boolean },
): Promise<number> {
  return inScope(options.run, async (scope) => {
    const journal = latestRun(scope);
    const all = recordOf(journal.state, stepNamed(journal, id).id).attempts;
    const attempts = all.filter(({ number }) => options.attempt === undefined || number === Number(options.attempt));
    if (options.attempt !== undefined && attempts.length === 0) {
      throw new UserError(`${id} has had ${count(all.length, "attempt")}, so there is no attempt ${options.attempt}.`);
    }
    const logs = await Promise.all(
      attempts.map(async (attempt) => ({ attempt, files: await filesOf(scope, journal, attempt) })),
    );
    if (options.json)
      console.log(
        JSON.stringify({ step: id, attempts: logs.map(({ attempt, files }) => attemptJson(attempt, files)) }),
      );
    else {
      const texts = logs.map(({ attempt, files }) =>
        attemptText(attempt, files, paintFor(process.stdout), options.full ?? false),
      );
      console.log(texts.join("\n\n") || `No agent has been started on ${id}.`);
    }
    return 0;
  });
}

async function filesOf({ store, repository }: Scope, journal: Journal, attempt: Attempt): Promise<AttemptFiles> {
  const { serial, work, verification } = attempt;
  const read = (name: "prompt.md" | "output.log" | "review.log") => {
    const file = store.home.attemptFile(journal.state.id, serial, name);
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  };
  const change = verification ? { base: verification.parent, commit: verification.commit } : work;
  const kept = change && (await repository.objects.info(change.commit));
  const diff = kept ? await patchBetween(repository, change.base, change.commit) : "";
  const ref = attemptRef(journal.state.id, serial);
  const keptAs = (await repository.objects.info(ref)) && ref;
  const evidence = journal.evidenceOf(attempt);
  return { prompt: read("prompt.md"), output: read("output.log"), review: read("review.log"), diff, evidence, keptAs };
}

function attemptJson(attempt: Attempt, files: AttemptFiles) {
  const { number, agent, base, work, usage, report, end } = attempt;
  const reason = end && "refusal" in end ? end.refusal.reason : end?.as === "dropped" ? end.why : null;
  const outcome = { outcome: end?.as ?? null, reason, claimed: report, measured: resultsOf(attempt) };
  return { attempt: number, agent, base, candidate: work?.commit ?? null, ...usage, ...outcome, ...files };
}
