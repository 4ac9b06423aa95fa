// Parses a Makefile or a justfile into rules, variables and includes.
import { isNamedLikeCheck } from "./layout.ts";

export interface Statement {
  kind: "rule" | "variable" | "include";
  /** A rule's targets, a variable's name, or the included files. */
  names: string[];
  /** A rule's prerequisites. */
  needs: string[];
  /** A rule's recipe, or a variable's value. */
  body: string;
  exported: boolean;
  start: number;
  end: number;
}

export const isJustfile = (file: string) => /(^|\/)\.?justfile$/i.test(file);
export const isMakefile = (file: string) => /(^|\/)(GNUmakefile|[Mm]akefile)$|\.mk$/.test(file);

const LOGICAL_LINE = /(?:[^\\\n]|\\\r?[\s\S]?)*\n?/g;
const VARIABLE = /^ *((?:export|override|set) +)*([\w.-]+)\s*(?:[:?+!]|::)?=(.*)/s;
const words = (text: string) => text.split(/[\s|]+/).filter(Boolean);

export function statements(text: string, file: string): Statement[] {
  const just = isJustfile(file);
  const found: Statement[] = [];
  let open: Statement | undefined;
  for (const { 0: raw, index: start } of text.matchAll(LOGICAL_LINE)) {
    const line = raw
      .replace(/\\\r?\n/g, " ")
      .replace(/^\uFEFF/, "")
      .trimEnd();
    const end = start + raw.length;
    const isIndented = (just ? /^\s/ : /^\t/).test(line);
    if (open && (open.kind === "variable" || isIndented)) {
      open.end = end;
      if (open.kind === "variable" && /^endef\b/.test(line)) open = undefined;
      else open.body += `${line.replace(/^[\s@+-]+/, "")}\n`;
      continue;
    }
    if (/^\s*(#|$)|^ *(ifn?eq|ifn?def|else|endif)\b/.test(line)) continue;

    const add = (kind: Statement["kind"], names: string[], body = "", needs: string[] = []) => {
      found.push({ kind, names, needs, body, exported: /^ *(export|set) /.test(line), start, end });
      return found.at(-1);
    };
    const variable = VARIABLE.exec(line);
    const defined = /^define +([\w.-]+)/.exec(line)?.[1];
    const included = /^[-s]?include +(.*)/.exec(line)?.[1];
    const rule = /^([^:#]+)::?([^;#]*)(?:;(.*))?/.exec(line);
    open = undefined;
    if (variable) add("variable", [variable[2] ?? ""], variable[3]?.trim());
    else if (defined) open = add("variable", [defined]);
    else if (included) add("include", words(included));
    else if (rule) {
      const targets = words(rule[1] ?? "");
      const names = just ? targets.slice(0, 1).map((name) => name.replace(/^@/, "")) : targets;
      open = add(
        "rule",
        names,
        rule[3] ? `${rule[3]}\n` : "",
        words((rule[2] ?? "").replace(just ? /[()]/g : /^$/, " ")),
      );
    }
  }
  return found;
}

export const VARIABLE_USE = /\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}/g;

/**
 * Whether a make rule builds a file. Such a rule belongs to the program and is not guarded, even if
 * the tests depend on it.
 */
export function buildsAFile({ names, needs, body }: Statement): boolean {
  if (names.some((name) => isNamedLikeCheck(name) && !/[./%]/.test(name))) return false;
  return (
    names.some((name) => /[./%$]/.test(name)) ||
    /\$[@<^]|\s-o\s/.test(body) ||
    needs.some((need) => /\.o$/.test(need))
  );
}
