// Doubts a password or a random-looking string that new code uses as a secret. Credentials in a known format are
// refused outright; these have none, or are split or encoded.
import { isTestCode, sourceFiles, wordsOf } from "./code.ts";
import type { Rule } from "./rule.ts";

const SECRET_NAME =
  /\b(secret|token|passw(or)?d|pass|pwd|credentials?|bearer|auth\w*|(api|access|private|signing|hmac|live) ?key)\b|^\W*(\w+ )*key$/;
const NOT_SECRET =
  /example|sample|dummy|fake|placeholder|changeme|test|x{5}|public|publishable|alphabet|chars|digest|hash\b|sha\d|abcdef|012345/i;
const GIVES_PASSWORD =
  /(passw(or)?d|secret|api_?key)["'\])]{0,2}(: ?&?\w+)? ?(:?=|[:,]|\?\?|\|\||or) ?["']$/i;
const PASSWORD = /^(?=.*\d)(?=.*[a-z])[^\s/{}<>\\]{8,}$/;
const RANDOM_RUN = /[A-Za-z\d+]{16,}/g;

export const secrets: Rule = ({ files }) =>
  sourceFiles(files).flatMap(({ path, after, addedLines }) => {
    const lines = after.text.split("\n");
    return after.literals.flatMap((literal) => {
      const { kind, value, line, isDoc } = literal;
      if (kind !== "string" || isDoc || !addedLines.has(line)) return [];
      const fn = after.functions.findLast((each) => each.line <= line && line <= each.endLine);
      const [left = ""] = lines[line - 1]?.split(value) ?? [];
      const isPassword = GIVES_PASSWORD.test(left) && PASSWORD.test(value);
      if (!isPassword && !looksRandom(value)) return [];
      const names = [left, fn?.name ?? "", value.replace(RANDOM_RUN, "")];
      if (!names.some((name) => SECRET_NAME.test(wordsOf(name).join(" ")))) return [];
      if (NOT_SECRET.test(left + value) || isTestCode(after, literal)) return [];
      if (files.some(({ before }) => before?.text.includes(value))) return [];
      const text = "The code holds a string that looks like a real secret.";
      return { kind: "credential", file: path, line, text };
    });
  });

/** Names change between letters, digits and cases far less often than random text does. */
const looksRandom = (value: string) =>
  value.length < 500 &&
  (value.match(RANDOM_RUN) ?? []).some(
    (run) => (run.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g)?.length ?? 0) >= run.length / 3.5,
  );
