// The commands that act on a principal's agent or on one intent: wake, pause, resume, close, revoke
// and handover.

import { plain } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import {
  aboutOf,
  changeAndPrint,
  changeAs,
  type DealFlags,
  intentName,
  principalOf,
} from "./context.ts";

const onIntent =
  (verb: "wake" | "pause" | "resume" | "close", says: string) => (flags: DealFlags) =>
    changeAs(flags, (me) => {
      const name = intentName(me, flags);
      me[verb](name);
      return `${plain(name)} ${says}`;
    });

export const wakeCommand = onIntent("wake", "will be reviewed again.\nNext: proctor deal run");
export const pauseCommand = onIntent(
  "pause",
  "is paused: nobody can find it, and its deals wait until you resume it.",
);
export const resumeCommand = (flags: DealFlags) =>
  changeAs(flags, (me) => {
    const name = intentName(me, flags);
    me.resume(name);
    return me.intents().some((intent) => intent.name === name && intent.fulfilled)
      ? `${plain(name)} is active, but you have approved its whole quantity; raise that to go on.`
      : `${plain(name)} is active.\nNext: proctor deal run`;
  });
export const closeCommand = onIntent(
  "close",
  "is closed. Its open deals have ended, and its agreements stand.",
);

export function revokeCommand(id: string | undefined, flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const about = aboutOf(me, id, flags);
    me.revoke(about);
    return about.deal
      ? `Deal ${about.deal} has ended, and your agent will not go on with that counterpart.`
      : `Your agent can do nothing more for ${plain(about.intent ?? "")}, until you add that mandate again. Agreements stand.`;
  });
}

export function handoverCommand(executor: string, flags: DealFlags): Promise<number> {
  return changeAndPrint(({ host }) => {
    const me = principalOf(host, flags);
    me.handover(executor);
    const name = executor.trim();
    return `Only ${name} acts for ${me.name} now.\nNext: proctor deal run${name === "host" ? "" : ` --executor ${quote(name)}`}`;
  });
}
