// Sends what the user does (steering a run, acting on a deal) to the server.
import type { Steering } from "../../src/actions/steer.ts";
import { api, request } from "./api.ts";
import { signalChange } from "./changes.ts";
import { parse } from "./sanitize.ts";
import { Signal } from "./signal.ts";

type DealAction =
  | { act: "approve"; deal: string; hash: string }
  | { act: "reject"; deal: string }
  | { act: "answer"; answers: Record<string, string> }
  | { act: "tell"; text: string; deal?: string; intent?: string };

/** The server's reply to the user's latest action, which is shown at the foot of the page. */
export const notice = new Signal<{ text: string; failed: boolean } | null>(null);

export const steer = (run: string, steering: Steering) => post(api.run(run, "steer"), steering);
export const actAs = (principal: string, act: DealAction) =>
  post(api.principal(principal, "act"), act);

/** Posts an action and shows the reply as a notice. Resolves to whether the action succeeded. */
async function post(url: string, act: object): Promise<boolean> {
  try {
    const headers = { "content-type": "application/json" };
    const body = await request(url, { method: "POST", headers, body: JSON.stringify(act) });
    notice.set({ text: parse<{ says: string }>(body).says, failed: false });
    return true;
  } catch (error) {
    notice.set({ text: (error as Error).message, failed: true });
    return false;
  } finally {
    signalChange();
  }
}
