import { addMandates } from "../../actions/deal/add.ts";
import { addedText } from "../../views/deals/briefs.ts";
import { changeAndPrint } from "./context.ts";

/** All of the files are added, or none. */
export function addCommand(files: string[]): Promise<number> {
  return changeAndPrint(({ host }) => {
    const added = addMandates(host, files);
    return [...added.map(addedText), "Next: proctor deal run"].join("\n");
  });
}
