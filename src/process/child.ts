import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { type Mark, newMark } from "./marks.ts";

export interface Program {
  command: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Whose process this is: see `Mark`. */
  owner: string;
  /** Written to its standard input, which is then closed. A stream keeps it open for as long as it lasts. */
  input?: string | Readable;
  /** Takes its standard output, and holds it back by being slow to. */
  output?: Writable;
}

/** A program that has started, in a process group that holds nobody else's. */
export interface Child {
  group: number;
  mark: Mark;
  stdout: Readable;
  stderr: Readable;
  exited: Promise<[code: number | null, signal: string | null]>;
  /** Resolves once all of its output has been emitted. For a hosted program, that takes one of the calls below. */
  closed: Promise<unknown>;
  /** The shell that started it, and leads its group. */
  host?: { keep(): void; dismiss(): Promise<unknown> };
}

export type Starter = (program: Program) => Promise<Child>;

export const fork: Starter = async ({ command, args, cwd, env, owner, input, output }) => {
  const mark = newMark(owner);
  const child = spawn(command, args, {
    cwd,
    env: { ...env, [mark.name]: owner },
    detached: true,
    stdio: "pipe",
  });
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];
  stdin.on("error", () => {}); // It need not read its input.
  if (typeof input === "object") input.pipe(stdin);
  else stdin.end(input);
  if (output) stdout.pipe(output);
  const exited = once(child, "exit") as Child["exited"];
  return { group: pid, mark, stdout, stderr, exited, closed: once(child, "close") };
};
