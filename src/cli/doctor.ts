// `proctor doctor`: whether a run could start here, and what to do if not.

import type { Diagnosis } from "../actions/doctor/diagnosis.ts";
import { diagnose } from "../actions/doctor/doctor.ts";
import type { Flags } from "../config/settings.ts";
import { count } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { type Colour, paintFor } from "../views/style.ts";
import { interruptible } from "./interrupt.ts";

const MARKS: Record<Diagnosis["status"], [Colour, string]> = {
  ok: ["green", "✓"],
  warning: ["yellow", "!"],
  problem: ["red", "✗"],
};

export async function doctorCommand({
  json,
  ...flags
}: Flags & { json?: boolean }): Promise<number> {
  const findings = await interruptible(async (signal) => {
    const found = await diagnose(flags, signal);
    signal.throwIfAborted();
    return found;
  });
  const ready = findings.every(({ status }) => status !== "problem");
  console.log(json ? JSON.stringify({ ready, findings }) : findingsText(findings, process.stdout));
  return ready ? 0 : 1;
}

function findingsText(findings: Diagnosis[], stream: NodeJS.WriteStream): string {
  const paint = paintFor(stream);
  const width = Math.max(...findings.map(({ topic }) => topic.length));
  const lines = findings.map(({ topic, status, detail }) => {
    const text = wrap(printable(detail), stream.columns - width - 4).replaceAll(
      "\n",
      `\n${" ".repeat(width + 4)}`,
    );
    return `${paint(...MARKS[status])} ${paint("bold", topic.padEnd(width))}  ${text}`;
  });
  const problems = findings.filter(({ status }) => status === "problem").length;
  const verdict =
    problems > 0
      ? `A run could not start here: ${count(problems, "problem")}.`
      : "A run can start here.";
  return `${lines.join("\n")}\n\n${verdict}`;
}

/** Wraps text at spaces. It is left as it is if there is no terminal, or a very narrow one. */
function wrap(text: string, columns: number): string {
  return columns >= 30
    ? text.replace(new RegExp(`(?=.{${columns + 1}})(.{1,${columns}}) `, "g"), "$1\n")
    : text;
}
