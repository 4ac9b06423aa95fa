// Forges and CI services obey certain phrases in a commit's message. A squash merge copies a pull
// request's text into one, so the same phrases count there too, even when they are written as code.

/** The words with which GitHub, Gitea and GitLab close or reopen an issue. */
const KEYWORD = /\b(?:(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|reopen(?:s|ed)?)/.source;
/** `#1`, `!1`, `GH-1`, `owner/repo#1`, or the address of an issue or a pull request. */
const REFERENCE = /\S{0,300}?(?:[#!]|\bgh-|\/(?:issues|pulls?)\/)\d/.source;
const CLOSING = new RegExp(`${KEYWORD}(?:[:\\s]+|(?=#))(?:issues? +)?(?=${REFERENCE})`, "giu");
const ENDS_IN_KEYWORD = new RegExp(`${KEYWORD}[:\\s]+$`, "iu");

const SKIP_CI = /\[(skip[\s_-]+[\w-]{1,20}|[\w-]{1,20}[\s_-]+skip|no[\s_-]+ci)\]/giu;

/**
 * The end of a trailer's key, for those that say who wrote or vouches for a commit, that make up a
 * receipt, or that skip its checks.
 */
const RESERVED_KEY = /(?:[a-z]-by|proctor-[a-z-]{1,20}|skip-checks|on-behalf-of)(?=[ \t]*:)/giu;

/**
 * Rewrites text from a plan or an agent so that it closes no issue, skips no CI and forges no
 * trailer. The changes are visible, since a pager shows an invisible character as its code, and a
 * reference still links to its issue. `before` is the text that this will follow.
 */
export function inert(text: string, before = ""): string {
  const keyword = before.match(ENDS_IN_KEYWORD)?.[0] ?? "";
  return (keyword + text)
    .replace(CLOSING, (words) => `${words.replace(/issues? +$/i, "").replace(/\S$/, "$& ")}ticket `)
    .slice(keyword.length)
    .replace(SKIP_CI, "($1)")
    .replace(/\*{3}(no_ci)\*{3}/gi, "($1)")
    .replace(RESERVED_KEY, "$& (quoted)");
}

/** Whether `line` is a trailer that only proctor or a person may write. */
export function isReservedTrailer(line: string): boolean {
  const key = line.match(/^\s*[\w-]+[ \t]*:/)?.[0] ?? "";
  return key.search(RESERVED_KEY) >= 0;
}
