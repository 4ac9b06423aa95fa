// The files that decide what the hooks do, as the user's checkout had them when the run started.
// They are copied into a worktree and run there, because a hook that finds the project from its own
// path would otherwise work on the user's checkout.

import fs from "node:fs";
import path from "node:path";
import { ignoring } from "../../debug.ts";
import { UserError } from "../../errors.ts";
import type { Repository } from "../../git/repository.ts";
import { entryOf } from "../../git/trees.ts";
import { which } from "../../process/which.ts";
import type { Entry } from "../../rules/verification.ts";
import { grouped } from "../../text/clip.ts";
import { parseJson } from "../../text/data.ts";
import { contains } from "../../worktree/sandbox/policy.ts";
import { lstatIfExists, makeParentFolders, remove } from "../../worktree/setup/files.ts";
import { type Hook, hooksFolder } from "./find.ts";

const MAX_FILES = 1000;
const MAX_BYTES = 64 * 2 ** 20;

/** The settings files of pre-commit, lefthook, lint-staged, commitlint and older husky. */
const SETTINGS_FILE =
  /(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.(lintstaged|commitlint|husky)rc(\.\w+)?|(lint-staged|commitlint|husky)\.config\.\w+)$/;
/** The keys under which the same tools keep their settings in package.json. */
const SETTINGS_KEYS = ["lint-staged", "commitlint", "husky"];
/** A word where a shell, or a tool's settings, expects a program. */
const PROGRAM =
  /(?:^|[;&|(!]|\b(?:entry|run)["']?:|["'](?=\.\/)|\b(?:exec|if|then)[ \t])[ \t]*["']?([\w./-]+)/gm;
/** The script that follows the name of an interpreter. */
const SCRIPT = /(?:^|[\s"';&|(])(?:source|\.|sh|bash|node|python3?|ruby)[ \t]+["']?([\w./-]+)/gm;

interface HookFile {
  bytes: Buffer;
  isExecutable: boolean;
  /** For a link from `.git/hooks` into the checkout, the path that it leads to. */
  linksTo?: string;
  /** Null for a file under `.git`, which no tree can hold. */
  entry: Entry | null;
}

export class HookFiles {
  readonly #repository: Repository;
  /** By their paths in a worktree. */
  readonly #files = new Map<string, HookFile>();
  readonly #folders: string[] = [];
  #packageSettings: Record<string, unknown> = {};
  #trackedByUser: string[] = [];
  #bytes = 0;

  private constructor(repository: Repository) {
    this.#repository = repository;
  }

  static async read(repository: Repository, hooks: Hook[]): Promise<HookFiles> {
    const files = new HookFiles(repository);
    await files.#read(hooks);
    return files;
  }

  /** Where `file` goes in a worktree. Null if it lies outside the repository, and is used in place. */
  placeOf(file: string): string | null {
    const { root, gitDir } = this.#repository;
    if (contains(gitDir, file)) return path.join(".git", path.relative(gitDir, file));
    return contains(root, file) ? path.relative(root, file) : null;
  }

  /** Whether `file` is one that a candidate must not choose for itself. */
  covers(file: string): boolean {
    return (
      this.#files.has(file) ||
      SETTINGS_FILE.test(file) ||
      this.#folders.some((folder) => contains(folder, file))
    );
  }

  /** The argument for `treeWith` that makes the hooks' files in `commit` the user's. */
  async replacementsIn(commit: string): Promise<Map<string, Entry | null>> {
    const { git } = this.#repository;
    const tracked = await git.list(["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit]);
    const replacements = new Map<string, Entry | null>();
    // The user's untracked files stay out of the tree, since set-up may make them, as husky's does.
    for (const file of [...tracked, ...this.#trackedByUser].filter((file) => this.covers(file)))
      replacements.set(file, this.#files.get(file)?.entry ?? null);
    const manifest = await this.#packageWithUserSettings(commit);
    if (manifest) replacements.set("package.json", manifest);
    return replacements;
  }

  /** Writes the files into a worktree, over whatever its set-up has made of them. */
  async placeIn(worktree: string): Promise<void> {
    for (const [file, { bytes, isExecutable, linksTo, entry }] of this.#files) {
      const to = makeParentFolders(worktree, file);
      if (entry && lstatIfExists(to)?.isFile() && fs.readFileSync(to).equals(bytes)) continue;
      await remove(to);
      if (linksTo) fs.symlinkSync(path.join(worktree, linksTo), to);
      else fs.writeFileSync(to, bytes, { mode: isExecutable ? 0o755 : 0o644 });
    }
  }

  async #read(hooks: Hook[]): Promise<void> {
    const { root, git } = this.#repository;
    const folder = hooksFolder(this.#repository);
    // Husky keeps the user's own scripts one folder above the hooks that it generates.
    const top = path.basename(folder) === "_" ? path.dirname(folder) : folder;
    const place = this.placeOf(top);
    const inFolder = place && fs.existsSync(top) ? filesUnder(top) : [];
    if (place) this.#folders.push(place);
    const tracked = await git.list(["ls-files", "-z"]);
    const settings = [...tracked, ...fs.readdirSync(root)]
      .filter((file) => SETTINGS_FILE.test(file))
      .map((file) => path.join(root, file));

    const manifest = path.join(root, "package.json");
    if (isFile(manifest)) this.#packageSettings = parsed(fs.readFileSync(manifest, "utf8")) ?? {};
    const inManifest = SETTINGS_KEYS.map((key) => this.#packageSettings[key]);

    const pending = new Set([
      ...hooks.flatMap((hook) => ("file" in hook ? hook.file : this.#calledBy(hook.command))),
      ...inFolder.filter((file) => !file.endsWith(".sample")),
      ...settings,
      ...this.#calledBy(JSON.stringify(inManifest)),
    ]);
    for (const file of pending) for (const next of await this.#add(file)) pending.add(next);
    this.#trackedByUser = tracked.filter((file) => this.#files.has(file));
  }

  /** Keeps a copy of `file`, and returns the files that it leads to. */
  async #add(file: string): Promise<string[]> {
    if (!isFile(file)) return [];
    const { root, git } = this.#repository;
    const { size, mode } = fs.statSync(file);
    this.#bytes += size;
    if (this.#files.size >= MAX_FILES || this.#bytes > MAX_BYTES)
      throw new UserError(
        `Your hooks have more than ${grouped(MAX_FILES)} files or ${MAX_BYTES / 2 ** 20} MB; give them a folder of their own, or pass --no-hooks.`,
      );
    const bytes = fs.readFileSync(file);
    const called = bytes.includes(0) ? [] : this.#calledBy(bytes.toString());
    const place = this.placeOf(file);
    if (place === null) return called;

    const isExecutable = (mode & 0o100) !== 0;
    if (!contains(".git", place)) {
      const id = await git.text(["hash-object", "-w", "--", file]);
      const entry = { mode: isExecutable ? "100755" : "100644", id };
      this.#files.set(place, { bytes, isExecutable, entry });
      return called;
    }
    const target = this.placeOf(fs.realpathSync(file));
    const linksTo = target && !/^\.git\/|(^|\/)node_modules\//.test(target) ? target : undefined;
    this.#files.set(place, { bytes, isExecutable, linksTo, entry: null });
    return linksTo ? [...called, path.join(root, linksTo)] : called;
  }

  /** The project's own scripts that `text` runs. Installed programs come from set-up. */
  #calledBy(text: string): string[] {
    const { root } = this.#repository;
    const filesAt = (pattern: RegExp) =>
      [...text.matchAll(pattern)]
        .map(([, word = ""]) => path.resolve(root, word))
        .filter((file) => contains(root, file) && isFile(file))
        .filter((file) => !/(^|\/)(node_modules|\.?venv)\//.test(path.relative(root, file)));
    return [...filesAt(PROGRAM).filter((file) => which(file, {})), ...filesAt(SCRIPT)];
  }

  /** The package.json of `commit` with the user's hook settings, or null if it already has them. */
  async #packageWithUserSettings(commit: string): Promise<Entry | null> {
    const manifest = parsed(await this.#repository.objects.text(`${commit}:package.json`));
    const theirs = this.#packageSettings;
    const differs = (key: string) =>
      JSON.stringify(manifest?.[key]) !== JSON.stringify(theirs[key]);
    if (!manifest || !SETTINGS_KEYS.some(differs)) return null;
    for (const key of SETTINGS_KEYS) manifest[key] = theirs[key];
    const change = { path: "package.json", before: null, after: null };
    return entryOf(this.#repository, change, `${JSON.stringify(manifest, null, 2)}\n`);
  }
}

function filesUnder(folder: string): string[] {
  if (!fs.statSync(folder).isDirectory()) return [];
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.map((name) => path.join(folder, name));
}

function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

function parsed(json: string | null): Record<string, unknown> | null {
  try {
    const value = parseJson(json?.replace(/^\uFEFF/, "") ?? "null");
    return typeof value === "object" ? value : null;
  } catch (error) {
    ignoring("reading the hook settings in package.json")(error);
    return null;
  }
}
