import { listRuns } from "../actions/list.ts";
import { listText } from "../views/list.ts";
import { paintFor } from "../views/style.ts";
import { inRepository } from "./context.ts";

export function listCommand({ json }: { json?: boolean }): Promise<number> {
  return inRepository(undefined, (context) => {
    const runs = listRuns(context);
    if (json) console.log(JSON.stringify(runs.map(({ status }) => status)));
    else console.log(listText(runs, paintFor(process.stdout)));
    return 0;
  });
}
