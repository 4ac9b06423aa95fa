import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { logIgnored } from "../../debug.ts";
import { codeOf } from "../../errors.ts";
import { Memo } from "../../git/memo.ts";
import { which } from "../../process/which.ts";
import { digest } from "../../text/hash.ts";
import { findCopies, untrackedParts } from "./copies.ts";
import { INPUTS } from "./installers.ts";
import { buildsOnInstall, findInstalls, type Install, type SetupCommand } from "./installs.ts";
import type { SetupOptions } from "./options.ts";
import type { TrackedEntry, Trees } from "./trees.ts";

/** Everything that set-up must add to a checkout of one commit. */
export interface Recipe {
  commit: string;
  tree: string;
  /** A hash of the recipe. Two commits with the same key are set up alike. */
  key: string;
  copies: string[];
  gitlinks: TrackedEntry[];
  installs: (Install & { key: string })[];
  custom: SetupCommand | null;
  /** Whether `custom`, if it installs packages, also builds from the source. */
  buildsOnInstall: boolean;
  usesLfs: boolean;
}

/** Every file of a commit is tested, so the globs are joined, and most look only at its name. */
function matchInAnyFolder(globs: string[]): (file: string) => boolean {
  const anyOf = (globs: string[]) =>
    new RegExp(globs.map((glob) => picomatch.makeRe(glob, { dot: true }).source).join("|") || "^$");
  const names = anyOf(globs.filter((glob) => !glob.includes("/")));
  const paths = anyOf(globs.filter((glob) => glob.includes("/")).map((glob) => `**/${glob}`));
  return (file) => names.test(path.posix.basename(file)) || paths.test(file);
}

const IS_INPUT = {
  node: matchInAnyFolder(INPUTS.node),
  python: matchInAnyFolder(INPUTS.python),
  other: matchInAnyFolder(INPUTS.other),
};
const isAttributes = (file: string) => path.posix.basename(file) === ".gitattributes";

const INSTALLER_VARIABLE = /^(p?npm_config_|yarn_|bun_|corepack_|NODE_ENV$)/i;
const INSTALLER_SETTINGS = [".npmrc", ".yarnrc", ".bunfig.toml", "bunfig.toml"];

/** Works out recipes from git's objects alone, starting no process. */
export class Recipes {
  readonly #options: SetupOptions;
  readonly #trees: Trees;
  readonly #isListed: (file: string) => boolean;
  readonly #findSetupFiles: (tree: string) => Promise<TrackedEntry[]>;
  readonly #recipes = new Memo<Recipe>(256);
  readonly #installs = new Memo<Install[]>(64);
  readonly #copies = new Memo<string[]>(1);
  readonly #hostHashes = new Memo<string>(16);

  constructor(options: SetupOptions, trees: Trees) {
    this.#options = options;
    this.#trees = trees;
    const listed = options.setupInputs.map((glob) =>
      path.posix.normalize(glob).replace(/^\/|\/$/g, ""),
    );
    this.#isListed = picomatch(
      listed.flatMap((glob) => (glob === "." || glob === "" ? "**" : [glob, `${glob}/**`])),
      { dot: true },
    );
    const tests = [
      isAttributes,
      this.#isListed,
      IS_INPUT.node,
      IS_INPUT.python,
      ...(options.setup ? [IS_INPUT.other] : []),
    ];
    this.#findSetupFiles = trees.search(
      (entry) => entry.type === "commit" || tests.some((test) => test(entry.path)),
    );
  }

  for(commit: string): Promise<Recipe> {
    return this.#recipes.get(commit, () => this.#workOut(commit));
  }

  async #workOut(name: string): Promise<Recipe> {
    const { objects, root, setup } = this.#options;
    const { id: commit, tree } = await objects.commit(name);
    // Nothing is installed, and no submodule checked out, where a sparse checkout has no files.
    const leftOut = await this.#options.sparse?.leftOutOf(commit);
    const relevant = (await this.#findSetupFiles(tree)).filter(({ path }) => !leftOut?.has(path));
    const gitlinks = relevant.filter(({ type }) => type === "commit");
    const listedCopies = await this.#copies.get("", () => findCopies(this.#options));
    const copies = await untrackedParts(listedCopies, root, this.#trees, tree);
    const attributes = await Promise.all(
      relevant.filter(({ path }) => isAttributes(path)).map(({ id }) => objects.text(id)),
    );

    const files = relevant.map((entry) => entry.path);
    const read = (file: string) => objects.text(`${commit}:${file}`);
    const found =
      setup === null
        ? await this.#installs.get(digest(relevant), () => findInstalls(files, read))
        : [];
    const installs = await Promise.all(
      found.map(async (install) => ({
        ...install,
        key: await this.#keyOf(install, tree, relevant),
      })),
    );
    const custom = setup ? { shown: setup, program: "sh", args: ["-c", setup], folder: "." } : null;
    return {
      commit,
      tree,
      key: digest(
        copies,
        gitlinks,
        installs.map(({ key }) => key),
        setup && [relevant, await this.#filesNamedBy(setup, tree)],
      ),
      copies,
      gitlinks,
      installs,
      custom,
      buildsOnInstall:
        !!setup && !setup.includes("--ignore-scripts") && (await buildsOnInstall(files, read)),
      usesLfs: attributes.some((text) => text?.includes("filter=lfs")),
    };
  }

  async #keyOf(
    { command, installer, copied }: Install,
    tree: string,
    relevant: TrackedEntry[],
  ): Promise<string> {
    const isInput = IS_INPUT[installer.ecosystem];
    const isNear = (file: string) => {
      const folder = path.posix.dirname(file);
      return (
        [folder, command.folder].includes(".") ||
        folder === command.folder ||
        file.startsWith(`${command.folder}/`)
      );
    };
    const inputs = relevant.filter(
      ({ type, path }) =>
        type === "commit" || this.#isListed(path) || (isInput(path) && isNear(path)),
    );
    const local = await Promise.all(copied.map((file) => this.#trees.at(tree, file)));
    const hostHash = await this.#hostHashes.get(command.program, async () =>
      this.#hashHost(command),
    );
    return digest(command, inputs, local, hostHash);
  }

  /**
   * A hash of what affects an install from outside the commit: tool versions, variables and the
   * user's settings. It is part of the cache key, because the cache outlives a run.
   */
  #hashHost({ program, folder }: SetupCommand): string {
    const { env, gitDir, root } = this.#options;
    const programs = ["node", program].map((name) => {
      const file = which(name, env);
      return file && [statSync(file).size, statSync(file).mtimeMs];
    });
    const variables = Object.entries(env).filter(([name]) => INSTALLER_VARIABLE.test(name));
    const settings = [env.HOME ?? root, root, path.join(root, folder)].flatMap((where) =>
      INSTALLER_SETTINGS.map((name) => readIfThere(path.join(where, name))),
    );
    return digest(
      gitDir,
      process.version,
      process.platform,
      process.arch,
      programs,
      variables.sort(),
      settings,
    );
  }

  /**
   * The tracked files that a shell command mentions, from the root or from any folder that it
   * mentions.
   */
  async #filesNamedBy(command: string, tree: string): Promise<unknown[]> {
    const words = [...command.matchAll(/"([^"]+)"|'([^']+)'/g)].map(
      ([, double, single]) => double ?? single ?? "",
    );
    words.push(...command.split(/[\s"'`;&|<>()=]+/));
    const lookUp = (files: string[]) =>
      Promise.all(files.map((file) => this.#trees.at(tree, path.posix.normalize(file))));
    const entries = await lookUp(words);
    const folders = new Set([".", ...words.filter((_, index) => entries[index]?.type === "tree")]);
    const all = await lookUp(
      [...folders].flatMap((folder) => words.map((word) => path.posix.join(folder, word))),
    );
    return all.filter((entry) => entry?.type === "blob");
  }
}

function readIfThere(file: string): string | null {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (codeOf(error) !== "ENOENT") logIgnored("reading an installer's settings", error);
    return null;
  }
}
