// Puts the failed tests and their assertions at the top of a check's output.
import { withFailures } from "../../text/check-output.ts";
import { clip, few, oneLine } from "../../text/clip.ts";
import type { TestReport } from "./read.ts";

const MAX_EXPLAINED = 8;
const MAX_MESSAGE = 2000;
/** The limit, in characters, for all failure messages together. */
const MAX_MESSAGES = 4000;
const MAX_LIST = 9000;
const MAX_OUTPUT = 4000;

/** Returns the failed tests and their assertions, followed by a shortened `output`. */
export function failuresFirst(report: TestReport | null, output: string): string {
  const failed = [...(report?.outcomes ?? [])].filter(([, { status }]) => status === "failed");
  if (failed.length === 0) return output;

  // One bug often fails many tests with the same message, so group the tests by message.
  const namesByMessage = new Map<string, string[]>();
  for (const [name, { message = "" }] of failed) {
    const names = namesByMessage.get(message.trim()) ?? [];
    names.push(oneLine(name));
    namesByMessage.set(message.trim(), names);
  }
  const groups = [...namesByMessage];
  const explained = groups.slice(0, MAX_EXPLAINED);
  const limit = Math.min(MAX_MESSAGE, Math.floor(MAX_MESSAGES / explained.length));
  const others = groups.slice(MAX_EXPLAINED).flatMap(([, names]) => names);
  const list = [
    ...explained.map(([message, names]) =>
      [...few(names, 3), indent(shorten(message, limit))].join("\n").trimEnd(),
    ),
    ...(others.length > 0 ? [few(others, 10).join("\n")] : []),
  ].join("\n\n");
  const isExplained = !namesByMessage.has("");
  return withFailures(
    failed.length,
    shorten(list, MAX_LIST),
    clip(output, isExplained ? MAX_OUTPUT : 2 * MAX_OUTPUT),
  );
}

/** Keeps the start of a failure message, which is where the assertion is. */
const shorten = (text: string, limit: number) =>
  text.length <= limit ? text : `${text.slice(0, limit)}…`;
const indent = (text: string) => text.replace(/^(?=.)/gm, "  ");
