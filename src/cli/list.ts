import { listRuns } from "../actions/list.ts";
import { listText } from "../views/list.ts";
import { paintFor } from "../views/style.ts";
import { inRunsRepository } from "./context.ts";

export function listCommand({ json }: { json?: boolean }): Promise<number> {
  return inRunsRepository(undefined, (context) => {
    const runs = listRuns(context);
    if (json) console.log(JSON.stringify(runs.map(({ status }) => status)));
    else console.log(listText(runs, paintFor(process.stdout)));
    return 0;
  });
}
