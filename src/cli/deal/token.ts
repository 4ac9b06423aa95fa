// Reads an invitation's token from the environment or stdin. It is never an argument, which other
// users could see in the process list.
import { createInterface } from "node:readline";
import { Interrupted, UserError } from "../../errors.ts";

const VARIABLE = "PROCTOR_DEAL_TOKEN";
const MAX_LENGTH = 512;
/** The limit on raw input, which on a terminal includes the keys that edit the line. */
const MAX_LINE_BYTES = 64 * 1024;

export async function readToken(): Promise<string> {
  const token = (process.env[VARIABLE] || (await readSecretLine("Token: "))).trim();
  if (token.length <= MAX_LENGTH && /^[!-~]+$/.test(token)) return token;
  throw new UserError(
    `Give the invitation's token, of at most ${MAX_LENGTH} characters, on standard input or in ${VARIABLE}.`,
  );
}

/** Reads one line without echoing it. Resolves to "" if there is no line, or it is too long. */
function readSecretLine(prompt: string): Promise<string> {
  const terminal = Boolean(process.stdin.isTTY);
  // Readline is given no output stream, so what is typed is not echoed.
  const lines = createInterface({ input: process.stdin, terminal });
  if (terminal) process.stderr.write(prompt);
  return new Promise<string>((resolve, reject) => {
    let bytes = 0;
    lines.once("line", resolve).once("close", () => resolve(""));
    lines.once("SIGINT", () => reject(new Interrupted()));
    process.stdin.on("data", (chunk) => {
      bytes += chunk.length;
      if (bytes > MAX_LINE_BYTES) resolve("");
    });
  }).finally(() => {
    lines.close();
    if (terminal) process.stderr.write("\n");
  });
}
