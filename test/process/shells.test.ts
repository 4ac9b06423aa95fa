import fc from "fast-check";
import { expect, test } from "vitest";
import { ShellPool } from "../../src/process/shell-pool.ts";

const shells = new ShellPool({ PATH: "/usr/bin:/bin" });
const run = (words, options = {}) => shells.run({ words, cwd: "/", timeoutMs: 30_000, ...options });

test("arguments, variables and input reach a command unchanged", async () => {
  const awkward = fc.constantFrom(
    "'",
    '"',
    "\\",
    "\n",
    "$(x)",
    "`",
    "%s",
    "}",
    " ",
    "-n",
    "~",
    "a=b",
    "é",
    "\uFEFF",
  );
  const text = (...more) => fc.array(fc.oneof(awkward, ...more)).map((parts) => parts.join(""));
  const echo = 'printf %s "$1"; printf %s "$VALUE" >&2; cat; exit 3';
  await fc.assert(
    fc.asyncProperty(text(), text(), text(fc.constant("\0")), async (argument, VALUE, input) => {
      const result = await run(["sh", "-c", echo, "sh", argument], { env: { VALUE }, input });
      expect(result).toEqual({ status: 3, stdout: argument + input, stderr: VALUE });
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("one command's variables, folder, time limit and failure do not reach the next", async () => {
  expect((await run(["sleep", "60"], { timeoutMs: 50 })).status).toBeNull();
  expect((await run(["pwd"], { cwd: "/no/such/folder" })).stdout).toBe("");
  await run(["true"], { cwd: "/usr", env: { LEFT: "over" } });
  expect(await run(["sh", "-c", 'echo "$PWD $LEFT"'])).toEqual({
    status: 0,
    stdout: "/ \n",
    stderr: "",
  });
});
