import { type ImportResult, importIssues } from "../actions/import/import.ts";
import { count, few, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { inRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

interface ImportOptions {
  label: string;
  output: string;
  json?: boolean;
}

export function importCommand({ label, output: file, json }: ImportOptions): Promise<number> {
  return inRepository(undefined, async (context) => {
    const onWait = (text: string) => console.error(`! ${printable(text)}`);
    const result = await interruptible((signal) =>
      importIssues(context, { label, file, signal, onWait }),
    );
    console.log(json ? JSON.stringify(result) : printable(importText(result, label, file)));
    return 0;
  });
}

function importText(result: ImportResult, label: string, file: string): string {
  const { repository, added, kept, deleted, leftOut, warnings } = result;
  if ([added, kept, deleted, leftOut].every((list) => list.length === 0))
    return `No open issue in ${repository} has the label "${label}", so nothing was written.`;
  const named = (numbers: number[]) =>
    few(
      numbers.map((number) => `#${number}`),
      10,
    ).join(", ");
  const listed = (what: string, numbers: number[]) =>
    numbers.length > 0 ? [`${what}: ${named(numbers)}`] : [];
  const next = `\nRead the plan, and give each new step a check, as in \`accept: npm test\`. Then:\n  proctor run ${quote(file)} --pr`;
  return [
    added.length > 0
      ? `Added ${count(added.length, "issue")} from ${repository} to ${file}:`
      : `Nothing was added to ${file}.`,
    ...added.map(
      ({ number, title, after }) =>
        `  #${number} ${oneLine(title, 80)}${after.length > 0 ? ` (after ${named(after)})` : ""}`,
    ),
    ...listed("In the plan already", kept),
    ...listed("Deleted from the plan, so not added again", deleted),
    ...leftOut.map(({ number, reason }) => `! Left out #${number}: ${reason}`),
    ...warnings.map((warning) => `! ${warning}`),
    ...(added.length > 0 ? [next] : []),
  ].join("\n");
}
