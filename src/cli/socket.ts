import { readFileSync } from "node:fs";
import { requirePerson } from "../actions/act.ts";
import { intendedRun } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { ownerTokenFile } from "../socket/folder.ts";
import { inScope } from "./scope.ts";

export function socketCommand(options: { run?: string; json?: boolean }): Promise<number> {
  return inScope(options.run, async (scope) => {
    const journal = intendedRun(scope, (journal) => journal.isLive());
    requirePerson(scope.store, journal);
    const { id: run, supervisor: holder, planPath } = journal.state;
    const socket = journal.isLive() && holder?.socket;
    if (!socket)
      throw new UserError(
        `${planPath} is not running, so it has no socket; see \`proctor status\`.`,
      );
    const token = readFileSync(ownerTokenFile(scope.store.home, socket), "utf8");
    console.log(
      options.json
        ? JSON.stringify({ run, socket, token })
        : `run     ${run}\nsocket  ${socket}\ntoken   ${token}`,
    );
    return 0;
  });
}
