// Reads shell commands for what they run. It expands nothing and runs nothing.
import path from "node:path/posix";

export interface ProgramCall {
  /** The working folder after any `cd`, relative to the repository's root. */
  folder: string;
  /** The program's name or path, past wrappers such as `env`, `timeout` and `uv run`. */
  program: string;
  args: string[];
}

const TOKEN =
  /#.*|\d?>+&?\s*[^\s;&|()]*|[;&|()`\n]|(?:[^\s;&|()`<>"'\\]|\\.|"(?:[^"\\]|\\.)*"?|'[^']*'?)+/g;
const OWN_FOLDER = /\$\(\s*(?:dirname|pwd|git rev-parse)[^()\n]*\)/g;
const WRAPPER =
  /^(?:\w+=.*|[!{]|if|then|else|elif|do|while|until|exec|command|time|env|nice|timeout|xargs|xvfb-run|cross-env|dotenv|npx|bunx|uvx|c8|nyc)$/s;
const TWO_WORD_WRAPPER =
  /^(?:(?:uv|poetry|pipenv|pdm|hatch|coverage) run|(?:bundle|pnpm|npm|yarn) exec)$/;

export function invocations(script: string, start = "."): ProgramCall[] {
  const found: ProgramCall[] = [];
  const outer: string[] = [];
  let folder = start;
  let words: string[] = [];
  const source = script.replace(/\\\r?\n/g, " ").replace(OWN_FOLDER, "$HERE");
  for (const token of [...(source.match(TOKEN) ?? []), ";"]) {
    if (/^(#|\d?>)/.test(token)) continue;
    if (!/^[;&|()`\n]$/.test(token)) {
      const substituted = token.startsWith("'") ? [] : token.matchAll(/\$\(([^()]*)\)/g);
      for (const [, inner = ""] of substituted) found.push(...invocations(inner, folder));
      words.push(token.replace(/"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/g, "$1$2$3"));
      continue;
    }
    const [program, ...args] = unwrap(words);
    words = [];
    if (program === "cd" || program === "pushd")
      folder = args[0]?.includes("$") ? "." : path.join(folder, args[0] ?? "");
    else if (program) found.push({ folder, program, args });
    if (token === "(") outer.push(folder);
    if (token === ")") folder = outer.pop() ?? folder;
  }
  return found;
}

function unwrap(words: string[]): string[] {
  let at = 0;
  while (at < words.length) {
    const word = words[at] ?? "";
    if (TWO_WORD_WRAPPER.test(`${word} ${words[at + 1]}`)) at += 2;
    else if (WRAPPER.test(word) || (at > 0 && /^(-|\d+[smh]?$)/.test(word))) at++;
    else break;
  }
  return words.slice(at);
}

/** The script that is given to a shell as text, as in `sh -c "make test"`. */
export function inlineScript({ program, args }: ProgramCall): string | undefined {
  const flag = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  return /(^|\/)(ba|da|z)?sh$/.test(program) && flag >= 0 ? args[flag + 1] : undefined;
}
