// Answers many questions about a repository's history with a few git processes, however many
// commits are asked about. It is synchronous because the views that use it are.
import type { Git } from "./git.ts";

export interface CommitChange {
  commit: string;
  tree: string;
  /** The paths in which it differs from its first parent. */
  paths: string[];
}

type Pair = [from: string, to: string];

interface Graph {
  /** The named commits that the repository has. */
  present: Set<string>;
  /** The argument that keeps git from reading further back than is needed. */
  bound: string[];
  /** Each commit's place in `parents`, where children come before their parents. */
  places: Map<string, number>;
  parents: number[][];
}

/** The history of some named commits, back to their common ancestor. It is read at first use. */
export class History {
  readonly #git: Git;
  readonly #bases: string[];
  readonly #named: string[];
  #loaded: Graph | undefined;

  /** All that has happened since each of `bases` is read: everything, if one of them is gone. */
  constructor(git: Git, bases: string[], others: string[]) {
    this.#git = git;
    this.#bases = bases;
    this.#named = [...new Set([...bases, ...others])].filter(Boolean);
  }

  /** A test for the named commit `head` and its ancestors, as far back as the history was read. */
  reachableFrom(head: string): (commit: string) => boolean {
    let reached: Uint8Array | undefined;
    return (commit) => {
      reached ??= this.#mark(head);
      return reached[this.#graph.places.get(commit) ?? -1] === 1;
    };
  }

  /** The messages that hold `text`, of `head` and its ancestors. */
  messages(head: string, text: string): { commit: string; message: string }[] {
    return this.#log(head, "-z", "--format=%H%B", "-F", `--grep=${text}`)
      .split("\0")
      .filter(Boolean)
      .map((entry) => ({ commit: entry.slice(0, head.length), message: entry.slice(head.length) }));
  }

  /** What each commit on the first-parent line to `head` changed, oldest first. */
  changes(head: string): CommitChange[] {
    const listing = ["--first-parent", "-m", "--reverse", "--no-renames", "--name-only", "-z"];
    return this.#log(head, ...listing, "--format=%x01%H %T")
      .split("\x01")
      .slice(1)
      .map((entry) => {
        const [header = "", ...paths] = entry.split(/\0\n?/);
        const [commit = "", tree = ""] = header.split(" ");
        return { commit, tree, paths: paths.filter(Boolean) };
      });
  }

  /** For each pair of named commits, the paths in which they differ. None if either is gone. */
  differences(pairs: Pair[]): string[][] {
    const whole = pairs.filter((pair) => pair.every((commit) => this.#graph.present.has(commit)));
    if (whole.length === 0) return pairs.map(() => []);
    const args = ["diff-tree", "--stdin", "--always", "-r", "-z", "--name-only", "--format=%x01"];
    const lists = this.#ask(args, linesOf(whole.map(([from, to]) => [to, from])))
      .split("\x01")
      .slice(1);
    const found = new Map(whole.map((pair, index) => [pair, lists[index]]));
    return pairs.map((pair) => found.get(pair)?.split(/\0\n?/).filter(Boolean) ?? []);
  }

  /** For each pair of commits, the tree that merging them gives. Undefined if they do not merge. */
  mergedTrees(pairs: Pair[]): (string | undefined)[] {
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages"];
    // Git 2.38 has no `--stdin`, and later ones stop at a pair with no common ancestor.
    const replies = this.#ask([...args, "--stdin"], linesOf(pairs), [128, 129]).split("\0\0");
    return pairs.map((pair, index) =>
      index < replies.length - 1
        ? /^1\0(\w+)$/.exec(replies[index] ?? "")?.[1]
        : /^\w+$/.exec(this.#ask([...args, ...pair], undefined, [1, 128]))?.[0],
    );
  }

  get #graph(): Graph {
    this.#loaded ??= this.#read();
    return this.#loaded;
  }

  #read(): Graph {
    // Git lists these newest first, the order in which it finds their common ancestor soonest.
    const present = this.#lines([
      "rev-list",
      "--no-walk",
      "--ignore-missing",
      ...this.#named,
      "--",
    ]);
    const isBounded = this.#bases.every((base) => !base || present.includes(base));
    const floor = isBounded ? this.#lines(["merge-base", "--octopus", ...present], [1, 129]) : [];
    const bound = floor.map((commit) => `^${commit}`);
    const rows = [
      ...(present.length > 0
        ? this.#lines(["rev-list", "--topo-order", "--parents", ...present, ...bound, "--"])
        : []),
      ...floor,
    ].map((line) => line.split(" "));
    const places = new Map(rows.map(([commit = ""], place) => [commit, place]));
    const parents = rows.map((row) => row.slice(1).flatMap((commit) => places.get(commit) ?? []));
    return { present: new Set(present), bound, places, parents };
  }

  #mark(head: string): Uint8Array {
    const { places, parents } = this.#graph;
    const reached = new Uint8Array(parents.length);
    const start = places.get(head) ?? parents.length;
    reached[start] = 1;
    for (let place = start; place < parents.length; place++)
      if (reached[place]) for (const parent of parents[place] ?? []) reached[parent] = 1;
    return reached;
  }

  #log(head: string, ...options: string[]): string {
    const range = ["--ignore-missing", head, ...this.#graph.bound, "--"];
    return this.#ask(["log", "--no-show-signature", ...options, ...range], undefined, [128]);
  }

  #lines(args: string[], allow?: number[]): string[] {
    return this.#ask(args, undefined, allow).split("\n").filter(Boolean);
  }

  #ask(args: string[], input?: string, allow?: number[]): string {
    return this.#git.runSync(args, { allow, input });
  }
}

const linesOf = (pairs: Pair[]) => pairs.map((pair) => `${pair.join(" ")}\n`).join("");
