// `proctor deal add`: reads mandate files into the store.
import type { Host } from "@proctor/negotiation";
import { type AddedMandate, addMandateFile } from "../../deals/mandate-file.ts";
import { UserError } from "../../errors.ts";

/** Throws one error that lists every bad file. Call it in a transaction, so none is then added. */
export function addMandates(host: Host, files: string[]): AddedMandate[] {
  const added = new Map<string, AddedMandate>();
  const faults: string[] = [];
  for (const file of new Set(files)) {
    try {
      const one = addMandateFile(host, file);
      if (added.has(one.intent.id))
        faults.push(`${file} has the name and principal of an earlier file; rename one.`);
      added.set(one.intent.id, one);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
    }
  }
  if (faults.length > 0)
    throw new UserError(
      [...faults, ...(files.length > 1 ? ["Nothing was added."] : [])].join("\n"),
    );
  return [...added.values()];
}
