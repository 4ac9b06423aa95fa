import { fstatSync, writeFileSync } from "node:fs";
import { codeOf, messageOf } from "../errors.ts";

const STDOUT = 1;
const UNWRITTEN = 2;

/** Makes the process fail if any of its output is lost. The command itself goes on, so a run ends in good order. */
export function watchOutput(): void {
  const { stdout, stderr } = process;
  let lost: unknown;
  stderr.on("error", () => {});
  stdout.on("error", (error) => {
    if (!stdout.isTTY) lost ??= error; // A terminal fails only by being closed.
  });
  process.on("exit", () => lost && failForOutput(lost));

  // When a disk fills in the middle of a write, Node's stream drops the rest with no error.
  if (!fstatSync(STDOUT).isFile()) return;
  stdout._write = (chunk, _, done) => {
    try {
      writeFileSync(STDOUT, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

/** A reader that has had enough, such as `head`, is no failure. */
export function failForOutput(error: unknown): void {
  if (["EPIPE", "ECONNRESET"].includes(codeOf(error) ?? "")) return;
  console.error(
    `Could not write to standard output (${messageOf(error)}); what it holds is incomplete.`,
  );
  process.exitCode ||= UNWRITTEN;
}
