// Asks the person at the terminal how a plan is to be read, before anything is spent on a guess.
import { createInterface } from "node:readline";
import type { Reading } from "../actions/run/readings.ts";
import { UserError } from "../errors.ts";
import type { DialectName } from "../plan/dialects/names.ts";
import { quote } from "../text/shell.ts";
import { readingsText } from "../views/plan/readings.ts";

/** Resolves to the dialect that the person chose. Anything else stops the command. */
export async function confirmReading(
  planFile: string,
  readings: Reading[],
  output: NodeJS.WriteStream,
): Promise<DialectName> {
  output.write(readingsText(planFile, readings));
  const convert = `proctor draft --from ${quote(planFile)}`;
  output.write(`If none is right, \`${convert}\` has an agent convert the file.\n\n`);
  const prompt = "Run which reading? Type its number, or press Enter to stop: ";
  const lines = createInterface({ input: process.stdin, output, prompt, terminal: false });
  lines.prompt();
  for await (const line of lines) {
    const answer = line.trim();
    if (answer === "") break;
    const chosen = readings.find(({ dialect }, at) => [dialect, `${at + 1}`].includes(answer));
    if (chosen) {
      lines.close();
      return chosen.dialect;
    }
    lines.prompt();
  }
  lines.close();
  throw new UserError(
    `Nothing was run. Choose a reading with --dialect NAME, or convert the file with \`${convert}\`.`,
  );
}
