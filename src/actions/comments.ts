// Sends a person's comments on a run's change to an agent, as one follow-up step.
import { requirePerson } from "../context/caller.ts";
import { UserError } from "../errors.ts";
import { processTable } from "../process/table.ts";
import { type Comments, followUpFor } from "../rules/comments.ts";
import { addFollowUps } from "../rules/follow-ups.ts";
import type { RunState } from "../rules/state.ts";
import { requireVersion, runVersion } from "../rules/version.ts";
import { REPLACED } from "../rules/wording.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { Secrets } from "../text/secrets.ts";
import { resumeRun } from "./run/resume.ts";
import { wakeSupervisor } from "./steer.ts";

interface SentComments {
  says: string;
  /** The step is stored, but the run could not be resumed, so no agent has it yet. */
  isHeldUp: boolean;
}

/** Stores the step, and then wakes the run or, if it is not up, resumes it. */
export async function sendComments(
  store: Store,
  journal: Journal,
  { version, ...comments }: Comments & { version: string },
): Promise<SentComments> {
  requirePerson(store, journal);
  const request = followUpFor(comments);
  const stepOf = ({ followUps }: RunState) =>
    followUps.find(({ source }) => source === request.source)?.id;
  const earlier = stepOf(journal.state);
  if (earlier) return { says: `These comments were already sent, as ${earlier}.`, isHeldUp: false };

  journal.write((state) => {
    if (store.isReplaced(state)) throw new UserError(REPLACED);
    requireVersion("the run", version, runVersion(state));
    return addFollowUps(state, [request], new Secrets(process.env));
  });
  const added = `The comments are now the step ${stepOf(journal.state)}.`;
  if (journal.isLive()) await wakeSupervisor(journal.state);
  if (journal.isLive() || isFollowed(journal.state)) return { says: added, isHeldUp: false };
  try {
    return { says: `${added} ${await resumeRun(store, journal)}`, isHeldUp: false };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const says = `${added} No agent has it yet, because the run could not be resumed:\n${error.message}`;
    return { says, isHeldUp: true };
  }
}

/** `proctor follow` resumes its run by itself when a step is added. */
function isFollowed({ pull: { follower } }: RunState): boolean {
  return follower !== null && processTable.find(follower.pid)?.started === follower.started;
}
