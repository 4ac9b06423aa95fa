// The user's own checkouts of a repository, and which of their paths are source.
import { existsSync } from "node:fs";
import path from "node:path";
import type { Git } from "../../git/git.ts";
import { realPaths } from "../sandbox/paths.ts";
import { contains } from "../sandbox/policy.ts";

/** A path in a checkout. */
export interface CheckoutPath {
  /** The path relative to the checkout's root. It is "" for the root itself. */
  relative: string;
  /** Whether git tracks this file, or any file in this folder. */
  tracked: boolean;
}

export class Checkouts {
  /** The root of each checkout, the longest first, since one checkout can lie inside another. */
  readonly roots: string[];
  /** The root of the main checkout, to which any others are linked. */
  readonly main: string;
  readonly files: ReadonlySet<string>;
  readonly folders: ReadonlySet<string>;
  /** Every process inherits the same few paths, so each is resolved once. */
  readonly #located = new Map<string, CheckoutPath | null>();

  /**
   * Lists the user's checkouts, with their linked git worktrees: a virtual environment is often
   * made in one and used from another.
   */
  static async read(git: Git): Promise<Checkouts> {
    const [here, rows, files] = await Promise.all([
      git.text(["rev-parse", "--show-toplevel"]),
      git.list(["worktree", "list", "--porcelain", "-z"]),
      git.list(["ls-files", "-z", "--recurse-submodules"]),
    ]);
    const listed = rows.filter((row, at) => row.startsWith("worktree ") && rows[at + 1] !== "bare");
    return new Checkouts(
      realPaths([...listed.map((row) => row.slice("worktree ".length)), here]),
      files,
    );
  }

  /** `roots` starts with the main checkout. */
  constructor(roots: string[], files: string[]) {
    const folders = new Set([""]);
    for (const file of files) {
      for (let folder = parentOf(file); !folders.has(folder); folder = parentOf(folder))
        folders.add(folder);
    }
    this.roots = [...new Set(roots)].sort((a, b) => b.length - a.length);
    this.main = roots[0] ?? "";
    this.files = new Set(files);
    this.folders = folders;
  }

  /** Where an absolute path lies in a checkout, as it is written or through links. */
  locate(file: string): CheckoutPath | null {
    const known = this.#located.get(file);
    if (known !== undefined) return known;
    const written = this.#place(path.resolve(file));
    const place = written?.tracked ? written : (this.#place(withLinksResolved(file)) ?? written);
    this.#located.set(file, place);
    return place;
  }

  #place(file: string): CheckoutPath | null {
    const root = this.roots.find((root) => contains(root, file));
    if (root === undefined) return null;
    const relative = path.relative(root, file);
    return { relative, tracked: this.files.has(relative) || this.folders.has(relative) };
  }
}

const parentOf = (file: string) => file.slice(0, Math.max(0, file.lastIndexOf("/")));

/** Resolves the links in a path whose last components may not exist. */
function withLinksResolved(file: string): string {
  let existing = path.resolve(file);
  while (!existsSync(existing)) existing = path.dirname(existing);
  return path.join(realPaths([existing])[0] ?? existing, path.relative(existing, file));
}
