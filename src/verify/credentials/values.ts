// Tells a secret from a placeholder or an ordinary setting.
import { MIN_SECRET_LENGTH, SECRET_NAME } from "../../text/secrets.ts";

const PLACEHOLDER =
  /example|placeholder|your[_-]|[_-]here\b|x{5}|dummy|fake|sample|redacted|change[_-]?me|replace[_-]?me|not[_-]?a?[_-]?real|^[$<{%[]|\$\{|\{\{|\*{3}|\.{3}/i;
/** Names such as `SSH_KEY_PATH` and `STRIPE_PUBLIC_KEY`, whose values are not secret. */
const ORDINARY_NAME =
  /PUBLIC|PUBLISHABLE|(^|_)(ID|PATH|FILE|DIR|NAME|HEADER|PREFIX|ALGORITHM|TYPE|SHA|HASH|VERSION)$/i;
const LOCAL_HOST =
  /^([^.]+|127\..*|0\.0\.0\.0|(.*\.)?example\.\w+|.*\.(test|local|localhost|invalid))$/i;
const PLAIN_WORDS = /^([a-z]+\d{0,3}|[A-Z]+)([-_.:]([a-z]+\d{0,3}|[A-Z]+))*$/;

/** Whether a value says that it is made up, or mostly repeats or counts, like `aaa` or `123`. */
export function isPlaceholder(value: string): boolean {
  const follows = (at: number) => [0, 1].includes(value.charCodeAt(at) - value.charCodeAt(at - 1));
  const predictable = [...value].filter((_, at) => follows(at)).length;
  return PLACEHOLDER.test(value) || predictable > value.length / 2;
}

/** The password in a URL, unless it is a plain word, a placeholder or for a local server. */
export function passwordIn(url: string): string | null {
  const [, password = "", host = ""] = /:\/\/[^\s:/]*:([^\s@/]+)@([\w.-]+)/.exec(url) ?? [];
  const isOrdinary = password.length < 8 || PLAIN_WORDS.test(password) || isPlaceholder(password);
  return isOrdinary || LOCAL_HOST.test(host) ? null : password;
}

/** The secret in a variable or setting, judged by its name and value. Null if there is none. */
export function secretIn(name: string, value: string): string | null {
  if (value.includes("://")) return passwordIn(value);
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_");
  const isOrdinary =
    value.length < MIN_SECRET_LENGTH ||
    ORDINARY_NAME.test(words) ||
    /^[~.]*\/[\w./-]+$|\s/.test(value) ||
    // `CACHE_KEY=user-sessions` is a name, but `PASSWORD=three-plain-words` is a secret.
    (PLAIN_WORDS.test(value) && !/PASS/i.test(name)) ||
    isPlaceholder(value);
  const isNamed =
    SECRET_NAME.test(words) || /(^|_)(PASS|PASSPHRASE|APIKEY|AUTHTOKEN)$/i.test(words);
  return isNamed && !isOrdinary ? value : null;
}

const SETTING =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'{[]\S*))/g;

/** The secrets in a settings file (dotenv, JSON, YAML, TOML or INI), or in a file of one token. */
export function secretsInFile(text: string): string[] {
  const whole = text.trim();
  if (/^(?=.*\d)[\w+/-]{20,}=*$/.test(whole)) return isPlaceholder(whole) ? [] : [whole];
  const lines = text.split("\n").filter((line) => !/\w{1000}/.test(line));
  return [...lines.join("\n").matchAll(SETTING)].flatMap(
    ([, name = "", ...values]) => secretIn(name, values.join("")) ?? [],
  );
}
