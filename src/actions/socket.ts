// `proctor socket`: the A2A socket of a live run, and its owner's token for it.

import { readFileSync } from "node:fs";
import { requirePerson } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { intendedRun } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { ownerTokenFile } from "../socket/folder.ts";

export function socketOf(context: CommandContext) {
  const journal = intendedRun(context, (journal) => journal.isLive());
  requirePerson(context.store, journal);
  const { id: run, supervisor, planPath } = journal.state;
  const socket = journal.isLive() && supervisor?.socket;
  if (!socket)
    throw new UserError(`${planPath} is not running, so it has no socket; see \`proctor status\`.`);
  const token = readFileSync(ownerTokenFile(context.store.home, socket), "utf8");
  return { run, socket, token };
}
