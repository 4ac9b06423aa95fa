// The `.git` that an agent or a check sees. It borrows the user's objects and shares nothing else,
// whereas a linked worktree would share the stash, the refs and the configuration. Proctor itself
// never runs git in it.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import { hookSwitches } from "../git/git.ts";
import { configValue, type Repository } from "../git/repository.ts";
import { PATTERNS_FILE, promisorRemotes } from "../git/sparse.ts";

/**
 * The git settings that are copied from the user's repository: those that decide what files and
 * commits look like. Remotes are left out, so there is nowhere to push.
 */
const INHERITED_SETTINGS =
  /^(user|filter|diff|merge|lfs)\.|^core\.(autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|precomposeunicode|attributesfile|excludesfile)$/;

/** What a fetch needs, apart from headers, which may hold a token. */
const FETCH_SETTINGS =
  /^(credential\.|http\.(?!.*extraheader$)|url\..*\.insteadof$|core\.sshcommand$)/;

/** The files that all of a run's inner repositories start with, by their path in `.git`. */
export type GitDirTemplate = Record<string, string>;

export async function innerTemplate(repository: Repository): Promise<GitDirTemplate> {
  const { git, gitDir, config, sparse } = repository;
  const format = configValue(repository, "extensions.objectformat");
  const settings: Repository["config"] = [
    ["user.name", "proctor"],
    ["user.email", "proctor@localhost"],
    ...config.filter(([key]) => INHERITED_SETTINGS.test(key)),
    ["core.repositoryformatversion", format ? "1" : "0"],
    ["core.hookspath", "/dev/null"],
    ...hookSwitches(config).map((key): [string, string] => [key, "false"]),
    ...partialCloneSettings(repository),
    ["core.fsmonitor", "false"],
    ["commit.gpgsign", "false"],
    ["gc.auto", "0"],
  ];
  if (format) settings.push(["extensions.objectformat", format]);
  if (sparse) {
    const cone = configValue(repository, "core.sparsecheckoutcone") ?? "false";
    settings.push(["core.sparsecheckout", "true"], ["core.sparsecheckoutcone", cone]);
  }

  const theirs = (file: string) =>
    existsSync(path.join(gitDir, file)) ? readFileSync(path.join(gitDir, file), "utf8") : "";
  const refs = await git.run([
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    "refs/heads",
    "refs/remotes",
    "refs/tags",
  ]);
  return {
    HEAD: "ref: refs/heads/proctor-work\n",
    config: [...new Map(settings)].map(configEntry).join(""),
    "packed-refs": refs.stdout,
    "objects/info/alternates": `${path.join(gitDir, "objects")}\n`,
    "info/exclude": theirs("info/exclude"),
    "info/attributes": theirs("info/attributes"),
    shallow: theirs("shallow"),
    [PATTERNS_FILE]: sparse?.patterns ?? "",
  };
}

/** Lets git fetch the old files that a partial clone lacks, from remotes that take no push. */
function partialCloneSettings(repository: Repository): Repository["config"] {
  const remotes = promisorRemotes(repository.config).flatMap((name): Repository["config"] => {
    const url = repository.config.find(([key]) => key === `remote.${name}.url`)?.[1];
    if (!url) return [];
    const filter = configValue(repository, `remote.${name}.partialclonefilter`) ?? "blob:none";
    const remote = `remote.${name}-objects`;
    return [
      [`${remote}.url`, url.includes(":") ? url : path.resolve(repository.root, url)],
      [`${remote}.pushurl`, "/dev/null"],
      [`${remote}.promisor`, "true"],
      [`${remote}.partialclonefilter`, filter],
    ];
  });
  if (remotes.length === 0) return [];
  return [...remotes, ...repository.config.filter(([key]) => FETCH_SETTINGS.test(key))];
}

const HEAD_FILE = "refs/heads/proctor-work";
const FOLDERS = ["info", "objects", "objects/info", "refs", "refs/heads"];

/**
 * Makes the `.git` in `folder` as new, rid of any stash, hook or half-done rebase that its last
 * user left.
 */
export function writeInnerRepository(
  folder: string,
  template: GitDirTemplate,
  head: string,
  index: string,
): void {
  const gitDir = path.join(folder, ".git");
  const files = Object.entries(template).filter(([, text]) => text);
  if (!isAsNew(gitDir, files)) {
    rmSync(gitDir, { recursive: true, force: true });
    for (const part of FOLDERS) mkdirSync(path.join(gitDir, part), { recursive: true });
    for (const [file, text] of files) writeFileSync(path.join(gitDir, file), text);
  }
  overwrite(path.join(gitDir, HEAD_FILE), Buffer.from(`${head}\n`));
  overwrite(path.join(gitDir, "index"), readFileSync(index));
  // Git compares an index's own time with its files' to notice edits made within one tick of the
  // clock.
  const { atime, mtime } = statSync(index);
  utimesSync(path.join(gitDir, "index"), atime, mtime);
}

/**
 * Writes a file in place, which is cheaper than replacing it, unless it has been made a hard link
 * to another file.
 */
function overwrite(file: string, bytes: Buffer): void {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  const isReusable = stats?.nlink === 1 && stats.size <= bytes.length;
  if (!isReusable) rmSync(file, { force: true });
  writeFileSync(file, bytes, { flag: isReusable ? "r+" : "w" });
}

/**
 * Whether a `.git` still holds exactly the template's files. Most checks never touch it, and
 * reading it is far cheaper than making it again.
 */
function isAsNew(gitDir: string, files: [file: string, text: string][]): boolean {
  const expected = new Set([...FOLDERS, ...files.map(([file]) => file), HEAD_FILE, "index"]);
  const holdsOnlyExpected = (part: string) =>
    readdirSync(path.join(gitDir, part), { withFileTypes: true }).every((entry) => {
      const name = path.join(part, entry.name);
      return (
        expected.delete(name) && (FOLDERS.includes(name) ? entry.isDirectory() : entry.isFile())
      );
    });
  try {
    if (
      !lstatSync(gitDir).isDirectory() ||
      !["", ...FOLDERS].every(holdsOnlyExpected) ||
      expected.size > 0
    )
      return false;
    return files.every(([file, text]) => readFileSync(path.join(gitDir, file), "utf8") === text);
  } catch (error) {
    // A new checkout has no .git yet.
    if (codeOf(error) !== "ENOENT") logIgnored("reading a worktree's .git", error);
    return false;
  }
}

function configEntry([key, value]: [string, string]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [section, ...rest] = key.split(".");
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join("."))}` : ""}]\n\t${name} = ${quoted(value)}\n`;
}
