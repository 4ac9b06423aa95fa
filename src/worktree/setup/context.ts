import fs from "node:fs/promises";
import path from "node:path";
import { messageOf } from "../../errors.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { Capture } from "../../process/capture.ts";
import { succeeded } from "../../process/run.ts";
import { which } from "../../process/which.ts";
import { oneLine } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { quote } from "../../text/shell.ts";
import { SetupError, type WorktreePaths } from "../provisioner.ts";
import type { Checkout } from "./checkout.ts";
import { ancestors, lstatIfExists, remove, replaceWithCopy } from "./files.ts";
import { DEPENDENCIES } from "./installers.ts";
import type { Install, SetupCommand } from "./installs.ts";
import type { SetupOptions } from "./options.ts";
import type { Recipe } from "./recipe.ts";

/** One checkout while it is being set up for one commit. */
export class SetupContext {
  readonly #options: SetupOptions;
  readonly paths: WorktreePaths;
  readonly checkout: Checkout;
  readonly recipe: Recipe;
  readonly signal: AbortSignal;

  constructor(
    options: SetupOptions,
    worktree: WorktreePaths,
    checkout: Checkout,
    recipe: Recipe,
    signal: AbortSignal,
  ) {
    this.#options = options;
    this.paths = worktree;
    this.checkout = checkout;
    this.recipe = recipe;
    this.signal = signal;
  }

  async placeCopies(): Promise<void> {
    for (const file of this.recipe.copies) {
      try {
        // Copy what a link leads to, and not the link, so that writing to the copy cannot reach the
        // user's own file.
        await replaceWithCopy(
          await fs.realpath(path.join(this.#options.root, file)),
          this.paths.path,
          file,
        );
      } catch (error) {
        throw new SetupError(
          `${file}, which \`copy\` lists, could not be copied: ${messageOf(error)}`,
          "",
          { cause: error },
        );
      }
    }
  }

  /**
   * Runs an installer. Resolves to the paths that it made, and whether any of them was built from
   * the source.
   */
  async install({
    command,
    builds,
    targets,
  }: Install): Promise<{ made: string[]; fromSource: boolean }> {
    // An installer would empty or fill whatever such a link leads to.
    const link = targets.find((folder) =>
      lstatIfExists(path.join(this.paths.path, folder))?.isSymbolicLink(),
    );
    if (link)
      throw new SetupError(
        `${link} is a committed link, where an install must go; run \`git rm --cached ${quote(link)}\` and commit.`,
      );
    const before = new Set(await this.untracked());
    await this.run(command, { announce: true });
    const made = (await this.untracked()).filter((file) => !before.has(file));
    const built = made.filter((file) => !DEPENDENCIES.test(file));
    if (builds.length === 0) return { made, fromSource: built.length > 0 };
    await this.remove(built);
    return { made: made.filter((file) => DEPENDENCIES.test(file)), fromSource: false };
  }

  async run(
    { shown, program, args, folder, env: extra }: SetupCommand,
    { announce = false } = {},
  ): Promise<void> {
    const { timeoutMs } = this.#options;
    const env = { ...withoutGitLocation(this.#options.env), ...extra };
    const command = which(program, env);
    if (!command) {
      throw new SetupError(
        `\`${shown}\` needs ${program}, which is not on the PATH; install it, or pass --setup.`,
      );
    }
    if (announce) this.#options.onInstall(shown);
    const output = new Capture(4 * 1024, 28 * 1024);
    const cwd = path.join(this.paths.path, folder);
    const listeners = { onStdout: output.write, onStderr: output.write };
    const result = await this.#options.run(
      { command, args, cwd, env, timeoutMs, signal: this.signal, ...listeners },
      this.paths,
    );
    this.signal.throwIfAborted();
    if (succeeded(result)) return;
    const ending = result.stopped
      ? `did not finish in ${formatDuration(timeoutMs)}`
      : result.exitSignal
        ? `was ended by ${result.exitSignal}`
        : `exited with ${result.exitCode}`;
    throw new SetupError(`\`${oneLine(shown)}\` ${ending}.`, output.text());
  }

  /**
   * Every untracked path. A parent folder of a `copy` path is listed entry by entry, since an agent
   * may add its own files there.
   */
  async untracked(): Promise<string[]> {
    const leading = new Set(this.recipe.copies.flatMap(ancestors));
    const open = async (file: string): Promise<string[]> => {
      const folder = path.join(this.paths.path, file);
      if (!leading.has(file) || !lstatIfExists(folder)?.isDirectory()) return [file];
      return (
        await Promise.all((await fs.readdir(folder)).map((name) => open(`${file}/${name}`)))
      ).flat();
    };
    return (await Promise.all((await this.checkout.untracked()).map(open))).flat();
  }

  async remove(files: string[]): Promise<void> {
    for (const file of files) await remove(path.join(this.paths.path, file));
  }
}
