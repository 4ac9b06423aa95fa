// Merges work onto a commit, and settles the conflicts that need no judgment. The result is only a
// tree: whoever lands it verifies it first.
import { scratchCommit } from "../git/commits.ts";
import { applyWork, type Merge } from "../git/merge.ts";
import { readVersions, type Versions } from "../git/merge-text.ts";
import type { Repository } from "../git/repository.ts";
import { changesBetween, entryOf, treeWith } from "../git/trees.ts";
import type { Work } from "../rules/facts.ts";
import type { Change, Entry, Resolution } from "../rules/verification.ts";
import type { Resolver } from "./resolvers/resolver.ts";

export interface ResolvedMerge extends Merge {
  /** The files that a resolver merged. They are not among `conflicts`. */
  resolved: Resolution[];
  /** Why resolvers left files in conflict, where they have a reason to give. */
  failures: string[];
}

/** A file that both sides changed, in different ways. `change` is what the work did to it. */
interface SharedFile extends Versions<Entry | null> {
  change: Change;
}

export class Merger {
  readonly #repository: Repository;
  readonly #resolvers: Resolver[];

  constructor(repository: Repository, resolvers: Resolver[]) {
    this.#repository = repository;
    this.#resolvers = resolvers;
  }

  async merge(work: Work, onto: string, signal: AbortSignal): Promise<ResolvedMerge> {
    const repository = this.#repository;
    const merge = await applyWork(repository, work, onto);
    const shared = await this.sharedFiles(work, onto, (path) =>
      this.#resolvers.some((resolver) => resolver.handles(path)),
    );
    const unresolved = new Set(merge.conflicts);
    const entries = new Map<string, Entry>();
    const resolved: Resolution[] = [];
    const failures: string[] = [];

    for (const resolver of this.#resolvers) {
      for (const file of shared.filter(({ change }) => resolver.handles(change.path))) {
        const { path } = file.change;
        const conflicts = unresolved.has(path);
        const versions =
          (conflicts || resolver.isGenerated) && (await readVersions(repository, file));
        if (!versions) continue;
        const store = (text: string) => entryOf(repository, file.change, versions.restore(text));
        const commitWith = async (text: string) => {
          const files = new Map(entries).set(path, await store(text));
          const tree = await treeWith(repository, merge.tree, files);
          return scratchCommit(repository, tree, onto, "A merge in progress");
        };
        const context = { path, conflicts, repository, unresolved, commitWith, signal };
        const result = await resolver.resolve({ ...versions, ...context });
        if (!result) continue;
        if ("failed" in result) {
          unresolved.add(path);
          failures.push(result.failed);
        } else {
          unresolved.delete(path);
          entries.set(path, await store(result.text));
          resolved.push({ path, how: resolver.how });
        }
      }
    }
    const tree = entries.size > 0 ? await treeWith(repository, merge.tree, entries) : merge.tree;
    return { tree, conflicts: [...unresolved], resolved, failures };
  }

  /** Whether a program writes this file, so that nobody should merge it by hand. */
  isGenerated(path: string): boolean {
    return this.#resolvers.some((resolver) => resolver.isGenerated && resolver.handles(path));
  }

  /** The files that both `work` and `onto` have changed, among those that are `wanted`. */
  async sharedFiles(
    work: Work,
    onto: string,
    wanted: (path: string) => boolean,
  ): Promise<SharedFile[]> {
    if (work.base === onto) return [];
    const own = (await changesBetween(this.#repository, work.base, work.commit)).filter(
      ({ path }) => wanted(path),
    );
    if (own.length === 0) return [];
    const landed = await changesBetween(this.#repository, work.base, onto);
    const landedByPath = new Map(landed.map(({ path, after }) => [path, after]));
    return own.flatMap((change) => {
      const ours = landedByPath.get(change.path);
      if (ours === undefined || ours?.id === change.after?.id) return [];
      return { change, base: change.before, ours, theirs: change.after };
    });
  }
}
