// Runs the repository's commit hooks on a candidate, as `git commit` would.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchCommit } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { changesBetween, treeWith } from "../../git/trees.ts";
import { Capture } from "../../process/capture.ts";
import type { Work } from "../../rules/facts.ts";
import type { Entry } from "../../rules/verification.ts";
import { withoutNormalisation } from "../../worktree/normalised.ts";
import type { WorktreeLauncher, WorktreePool } from "../../worktree/pool.ts";
import { SetupError } from "../../worktree/provisioner.ts";
import { lstatIfExists } from "../../worktree/setup/files.ts";
import type { Worktree } from "../../worktree/worktree.ts";
import { faultOf } from "../local-runner.ts";
import type { HookFiles } from "./files.ts";
import type { Hook } from "./find.ts";

/** How often hooks that fail after changing files are run. Fixes settle well before this. */
const MAX_ROUNDS = 4;
const MAX_MESSAGE_BYTES = 2 ** 20;
const MAX_STAGED_LIST_BYTES = 16 * 2 ** 20;
const MESSAGE_FILE = ".git/COMMIT_EDITMSG";

interface HookRunnerOptions {
  repository: Repository;
  hooks: Hook[];
  files: HookFiles;
  pool: WorktreePool;
  launch: WorktreeLauncher;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
}

export interface HookFailure {
  event: Hook["event"];
  /** Words that can follow the hook's name in a sentence: "exited 1". */
  fault: string;
  output: string;
  timedOut?: boolean;
}

/** The work and the message as the hooks left them. */
interface Hooked {
  work: Work;
  message: string;
  failure: HookFailure | null;
}

/** One worktree in which the candidate is staged. `staged` is the commit that its index holds. */
interface Site {
  worktree: Worktree;
  staged: string;
  signal: AbortSignal;
}

export class HookRunner {
  readonly #options: HookRunnerOptions;

  constructor(options: HookRunnerOptions) {
    this.#options = options;
  }

  /** Some hooks fail to say that they fixed a file. They are run again on what they made. */
  async run(work: Work, message: string, signal: AbortSignal): Promise<Hooked> {
    for (let round = 1, current = work; ; round++) {
      const hooked = await this.#runOnce(current, message, signal);
      const { failure } = hooked;
      if (!failure || failure.timedOut || hooked.work === current) return hooked;
      if (round === MAX_ROUNDS) {
        const fault = `${failure.fault}, and changed files again, ${MAX_ROUNDS} times in a row`;
        return { work, message, failure: { ...failure, fault } };
      }
      current = hooked.work;
    }
  }

  async #runOnce(work: Work, message: string, signal: AbortSignal): Promise<Hooked> {
    const { repository, hooks, files, pool } = this.#options;
    const commitWith = async (
      commit: string,
      parent: string,
      entries: Map<string, Entry | null>,
    ) =>
      entries.size === 0
        ? commit
        : scratchCommit(repository, await treeWith(repository, commit, entries), parent, "Hooks");

    // The user's hook files go into HEAD too, so that they show as neither staged nor edited.
    const replacements = await files.replacementsIn(work.commit);
    const head = await commitWith(work.base, work.base, replacements);
    const staged = await commitWith(work.commit, head, replacements);
    try {
      return await pool.use(
        { commit: staged, head, signal, withServices: true },
        async (worktree) => {
          const site = { worktree, staged, signal };
          await files.placeIn(worktree.paths.path);
          const said = await this.#runHooks(site, message);
          const changed = [...(await this.#changes(site))].filter(
            ([file]) => !replacements.has(file) && !files.covers(file),
          );
          const commit = await commitWith(work.commit, work.base, new Map(changed));
          return { ...said, work: commit === work.commit ? work : { ...work, commit } };
        },
      );
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const fault = `could not run (${error.message.replace(/\.$/, "")})`;
      const event = hooks[0]?.event ?? "pre-commit";
      return { work, message, failure: { event, fault, output: error.output } };
    }
  }

  async #runHooks(site: Site, message: string): Promise<Omit<Hooked, "work">> {
    const file = path.join(site.worktree.paths.path, MESSAGE_FILE);
    writeFileSync(file, `${message.trim()}\n`);
    for (const hook of this.#options.hooks) {
      const failure = await this.#runHook(site, hook);
      if (failure) return { message, failure };
    }
    if (!this.#options.hooks.some(({ event }) => event === "commit-msg"))
      return { message, failure: null };
    // A link could lead to a file that the sandbox hides from the hook.
    const isReadable = [path.dirname(file), file].every((one) => {
      const stats = lstatIfExists(one);
      return one === file
        ? stats?.isFile() && stats.size <= MAX_MESSAGE_BYTES
        : stats?.isDirectory();
    });
    const edited = isReadable ? withoutForgedReceipt(readFileSync(file, "utf8"), message) : "";
    if (edited) return { message: edited, failure: null };
    return {
      message,
      failure: { event: "commit-msg", fault: "left no usable message", output: "" },
    };
  }

  async #runHook({ worktree, signal }: Site, hook: Hook): Promise<HookFailure | null> {
    const { files, launch, env, timeoutMs } = this.#options;
    const cwd = worktree.paths.path;
    const place = "file" in hook ? files.placeOf(hook.file) : null;
    // Through a shell, as git does, so that a script with no `#!` line runs too.
    const script =
      "file" in hook
        ? ['exec "$0" "$@"', place ? path.join(cwd, place) : hook.file]
        : [`${hook.command} "$@"`, hook.event];
    const output = new Capture(4000, 12_000);
    const result = await launch(
      {
        command: "/bin/sh",
        args: ["-c", ...script, ...(hook.event === "commit-msg" ? [MESSAGE_FILE] : [])],
        cwd,
        env: { ...env, PWD: cwd, GIT_INDEX_FILE: ".git/index", GIT_EDITOR: ":" },
        needs: { read: "file" in hook && !place ? [path.dirname(hook.file)] : [] },
        ...{ timeoutMs, signal, onStdout: output.write, onStderr: output.write },
      },
      worktree.paths,
    );
    signal.throwIfAborted();
    const fault = faultOf(result, timeoutMs);
    if (!fault) return null;
    const printed = output.text().replaceAll(`${cwd}/`, "");
    return { event: hook.event, fault, output: printed, timedOut: result.stopped === "timeout" };
  }

  /**
   * What the hooks did to the files. An edit counts whether or not they staged it. A new file counts
   * only if they did, which leaves their caches and logs out.
   */
  async #changes(site: Site): Promise<Map<string, Entry | null>> {
    const { repository } = this.#options;
    const { worktree, staged } = site;
    const inIndex = await this.#stagedPaths(site);
    const snapshot = await worktree.snapshot(staged, inIndex.added);
    const tree = await withoutNormalisation(repository, worktree, staged, snapshot.tree);
    const added = new Set(inIndex.added);
    const changes = new Map<string, Entry | null>();
    for (const { path, before, after } of await changesBetween(repository, staged, tree))
      if (before || added.has(path)) changes.set(path, after);
    for (const file of inIndex.removed) changes.set(file, null);
    return changes;
  }

  /** The hooks could have configured the worktree's `.git`, so git is confined as they were. */
  async #stagedPaths({ worktree, staged, signal }: Site) {
    const { launch, env, timeoutMs } = this.#options;
    const output = new Capture(MAX_STAGED_LIST_BYTES, 0);
    const args = ["diff-index", "--cached", "--name-status", "--no-renames", "-z", staged, "--"];
    const cwd = worktree.paths.path;
    const result = await launch(
      { command: "git", args, cwd, env, timeoutMs, signal, onStdout: output.write },
      worktree.paths,
    );
    signal.throwIfAborted();
    if (faultOf(result, timeoutMs) || !output.whole)
      throw new SetupError("git could not list what the hooks staged.");
    const fields = output.text().split("\0");
    const having = (status: string) =>
      fields.filter((_, at) => at % 2 && fields[at - 1] === status);
    return { added: having("A"), removed: having("D") };
  }
}

/** Drops any line that a hook added which git, or a person, could take for part of a receipt. */
function withoutForgedReceipt(edited: string, original: string): string {
  const known = new Set(original.split("\n"));
  return edited
    .replaceAll("\0", "")
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .filter((line) => known.has(line) || !/^\s*proctor-[\w-]*\s*:/i.test(line))
    .join("\n")
    .trim();
}
