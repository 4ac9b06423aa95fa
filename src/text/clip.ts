// Shortens and phrases text for messages.
/**
 * At most about `limit` characters of `text`, taken from its start and, mostly, its end, where
 * failures show.
 */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const head = Math.floor(limit / 4);
  const tail = limit - head;
  return `${text.slice(0, head)}\n[… ${text.length - limit} characters left out …]\n${text.slice(-tail)}`;
}

/** `text` on one line of at most `limit` characters. */
export function oneLine(text: string, limit = 200): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length <= limit ? line : `${line.slice(0, limit - 1)}…`;
}

/** A commit's id as people read it. */
export function short(commit: string): string {
  return commit.slice(0, 7);
}

/** `count(2, "step")` is "2 steps". */
export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The first few `names`, and how many more there are. */
export function few(names: string[], limit = 5): string[] {
  return names.length <= limit
    ? names
    : [...names.slice(0, limit), `and ${names.length - limit} more`];
}

/** Adds a full stop to `text` unless it already ends as a sentence does. */
export function sentence(text: string): string {
  return /[.!?…]$/.test(text) ? text : `${text}.`;
}

/** `grouped(12000)` is "12,000". The first `toLocaleString` of a process would cost it 40 ms. */
export function grouped(amount: number): string {
  return String(amount).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ",");
}
