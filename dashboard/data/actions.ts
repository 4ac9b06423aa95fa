// Sends what the user does (steering a run, acting on a deal) to the server.
import type { DealAct } from "../../src/actions/deal/act.ts";
import type { Steering } from "../../src/actions/steer.ts";
import { api, request } from "./api.ts";
import { signalChange, whileConnected } from "./changes.ts";
import { parse } from "./sanitize.ts";
import { Signal } from "./signal.ts";

/** The server's reply to the user's latest action, which is shown at the foot of the page. */
export const notice = new Signal<{ text: string; failed: boolean; resume?: Resumable } | null>(
  null,
);

export const steer = (run: string, steering: Steering) => post(api.run(run, "steer"), steering);
export const actAs = (principal: string, act: DealAct & { version: string }) =>
  post(api.principal(principal, "act"), act);

interface Reply {
  says: string;
  /** The action was stored, but has no effect until the person deals with what `says` tells them. */
  isHeldUp?: boolean;
  resume?: Resumable;
}

/** A run that is not up, as it was last seen. */
export interface Resumable {
  run: string;
  version: string;
  root: string;
  command: string | null;
}

const UNANSWERED =
  "proctor serve has stopped answering, so this may or may not have been done. Look again once the page is live.";

/**
 * Posts an action and shows the reply's `says` as a notice. Resolves to whether it succeeded. `act`
 * should name the version of what is on the screen (see src/rules/version.ts).
 */
export async function post(url: string, act: object): Promise<boolean> {
  const init = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(act),
  };
  const outcome = await whileConnected(async (signal) => {
    try {
      const { says, isHeldUp, resume } = parse<Reply>(await request(url, { ...init, signal }));
      return { text: says, failed: isHeldUp ?? false, resume, isDone: true };
    } catch (error) {
      const text = signal.aborted ? UNANSWERED : (error as Error).message;
      return { text, failed: true, isDone: false };
    }
  });
  notice.set(outcome);
  signalChange();
  return outcome.isDone;
}
