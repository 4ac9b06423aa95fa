// Finds the credentials that a change adds.
import type { Repository } from "../../git/repository.ts";
import { searchableTree } from "../../git/sparse.ts";
import type { Change } from "../../rules/verification.ts";
import { type Credential, findByFormat } from "./formats.ts";
import { fingerprintOf, type KnownSecrets } from "./known.ts";

const REMOVED = "<credential removed>";
/**
 * Files such as `.env.example`. One may rightly equal the secret file that was made from it, so it
 * does not count as a copy. Its values are still scanned.
 */
const TEMPLATE = /[._-](example|sample|template|dist)(\.\w+)?$/i;

export interface Leak {
  change: Change;
  found: { what: string; line: number }[];
  values: string[];
  /**
   * The file's text without the credentials. Null if the whole file is a copy of one of the user's
   * secret files, such as `.env`.
   */
  redacted: string | null;
}

/** The files of `changes` that hold a credential which the commit `base` does not. */
export async function findLeaks(
  repository: Repository,
  base: string,
  changes: Change[],
  known: KnownSecrets,
): Promise<Leak[]> {
  const read = async (entry: Change["after"]) =>
    (entry && (await repository.objects.text(entry.id))) ?? "";
  const oldBlobs = new Set(changes.map(({ before }) => before?.id));
  const files = await Promise.all(
    changes
      .filter(({ after }) => after && !oldBlobs.has(after.id))
      .map(async (change) => {
        const [before, text] = await Promise.all([read(change.before), read(change.after)]);
        return { change, text, added: addedText(before, text) };
      }),
  );

  const added = files.map((file) => file.added).join("\n");
  const candidates = [
    ...known.values.filter(({ value }) => added.includes(value)),
    ...(await findByFormat(added)),
  ];
  const credentials: Credential[] = [];
  for (const candidate of candidates) {
    const isListed = credentials.some(({ value }) => value === candidate.value);
    if (!isListed && !(await isInCommit(repository, base, candidate.value)))
      credentials.push(candidate);
  }

  return files.flatMap(({ change, text, added }): Leak | [] => {
    const here = credentials.filter(({ value }) => added.includes(value));
    const values = here.map(({ value }) => value).sort((a, b) => b.length - a.length);
    const original = known.copies.size > 0 && known.copies.get(fingerprintOf(text));
    if (original && !TEMPLATE.test(change.path)) {
      const found = [{ what: `a copy of ${original}`, line: 1 }];
      return { change, found, values, redacted: null };
    }
    if (here.length === 0) return [];
    const found = here.map(({ what, value }) => ({
      what,
      line: text.slice(0, Math.max(0, text.indexOf(value))).split("\n").length,
    }));
    const redacted = values
      .flatMap((value) => (text.includes(value) ? value : bodyLines(value)))
      .reduce((rest, value) => rest.replaceAll(value, REMOVED), text);
    return { change, found, values, redacted };
  });
}

/** The new lines, and a private key's first and last line, which stay when a key is replaced. */
function addedText(before: string, after: string): string {
  const old = new Set(before.split("\n"));
  return after
    .split("\n")
    .filter((line) => !old.has(line) || line.includes("PRIVATE KEY"))
    .join("\n");
}

/** A value's lines, without the first and last line of a private key. */
function bodyLines(value: string): string[] {
  const lines = value.split("\n").map((line) => line.trim());
  return lines.length === 1 ? lines : lines.filter((line) => line && !line.startsWith("-----"));
}

/** The value goes to git on standard input, so that no process list or debug log shows it. */
async function isInCommit(repository: Repository, commit: string, value: string): Promise<boolean> {
  // The first line of a key's body is much the same in all keys of a type, so take the second.
  const [first = "", second = first] = bodyLines(value);
  const args = [
    "grep",
    "--quiet",
    "--fixed-strings",
    "-f",
    "-",
    await searchableTree(repository, commit),
    "--",
  ];
  return (await repository.git.run(args, { input: `${second}\n`, allow: [1] })).status === 0;
}
