// Notices when standard output could not be written.
import { fstatSync, writeFileSync } from "node:fs";
import { codeOf, messageOf } from "../errors.ts";

const STDOUT = 1;
const OUTPUT_LOST_EXIT_CODE = 2;

/**
 * Makes the process fail if any of its output is lost. The command itself goes on, so a run ends in
 * good order.
 */
export function watchOutput(): void {
  const { stdout, stderr } = process;
  let lost: unknown;
  // An error on stderr cannot be reported anywhere, and must not crash the process.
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

/**
 * Reports that output was lost, and sets the exit code. A closed pipe, as with `| head`, is no
 * failure.
 */
export function failForOutput(error: unknown): void {
  if (["EPIPE", "ECONNRESET"].includes(codeOf(error) ?? "")) return;
  console.error(
    `Could not write to standard output (${messageOf(error)}); what it holds is incomplete.`,
  );
  process.exitCode ||= OUTPUT_LOST_EXIT_CODE;
}
