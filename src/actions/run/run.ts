// `proctor run`: runs a plan in this process, then opens or updates its pull request if asked to.
import type { Hires } from "../../deals/hires.ts";
import type { Publication, PullRequestText } from "../../forge/publisher.ts";
import { statusOf } from "../../queries/status.ts";
import type { RunStatus } from "../../rules/status.ts";
import type { Journal } from "../../store/journal.ts";
import { type RunRequest, runPlan } from "../../supervisor/run.ts";
import { reportOn } from "../report.ts";

interface RunAction extends RunRequest {
  /** With this, the branch is pushed and its pull request is written when the run ends. */
  pullRequest?: PullRequestText & { onWarning(text: string): void };
  /** Called when the run has ended, before anything is pushed. */
  onEnded?(journal: Journal): Promise<void>;
}

interface FinishedRun {
  journal: Journal;
  status: RunStatus;
  publication: Publication | undefined;
}

export async function run({ pullRequest, onEnded, ...request }: RunAction): Promise<FinishedRun> {
  const publisher =
    pullRequest &&
    (await (
      await import("../../forge/publisher.ts")
    ).publisherFor({ ...request, onWait: pullRequest.onWarning }, pullRequest));

  const hires = await hiresOf(request);
  const work = () =>
    runPlan({
      ...request,
      policy: hires,
      onEvent(event, journal) {
        const warning = event.type === "run.started" && publisher?.checkBranch(journal.state);
        if (warning) pullRequest?.onWarning(warning);
        if (event.type === "run.started") publisher?.markWorking(journal.state);
        request.onEvent(event, journal);
      },
    });
  const journal = await (hires ? hires.syncDuring(work) : work());
  const status = statusOf(request, journal);
  await onEnded?.(journal);
  return {
    journal,
    status,
    publication: await publisher?.publish(status, reportOn(request, journal)),
  };
}

/** The limits that deals put on the run's agents. Null if no agent is hired under a deal. */
async function hiresOf({ store, settings }: RunRequest): Promise<Hires | null> {
  if (!Object.values(settings.agents).some(({ deal }) => deal)) return null;
  const { Hires } = await import("../../deals/hires.ts");
  return new Hires(store, settings.agents);
}
