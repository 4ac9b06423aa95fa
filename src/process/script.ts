import { quote } from "../text/shell.ts";

export interface Script {
  words: string[];
  cwd: string;
  /** Added to the shell's own environment. */
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/** What to tell a shell so that it runs a program as `spawn` would. */
export function scriptOf({ words, cwd, env = {}, input }: Script): string {
  const settings = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${quote(value)}`,
  );
  const line = [...settings, ...words.map(quote)].join(" ");
  if (line.includes("\0")) throw new TypeError("A command cannot hold a NUL character.");
  return `cd -P ${quote(cwd)} && ${input ? `${printing(input)} | ${line}` : `${line} </dev/null`}`;
}

/** A shell word cannot hold a NUL, so that goes through printf's format instead. */
function printing(text: string): string {
  const parts = text.split("\0").map(quote);
  const last = `printf %s ${parts.pop()}`;
  return parts.length > 0 ? `{ printf '%s\\000' ${parts.join(" ")}; ${last}; }` : last;
}
