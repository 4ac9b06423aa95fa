// The files that the `hidden` setting lists. They lie in the user's checkout, and are copied into a
// worktree only for as long as a hidden check runs there.
import { realpathSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { few } from "../text/clip.ts";
import { SetupError } from "./provisioner.ts";
import { contains } from "./sandbox/policy.ts";
import { findListed, relativeEntry } from "./setup/copies.ts";
import { withCopies } from "./setup/files.ts";

type CheckoutLocation = Pick<Repository, "root" | "git">;

export class HiddenFiles {
  readonly #checkout: CheckoutLocation;
  readonly #settings: Pick<Settings, "hidden" | "copy">;

  constructor(checkout: CheckoutLocation, settings: Pick<Settings, "hidden" | "copy">) {
    this.#checkout = checkout;
    this.#settings = settings;
  }

  /** The full paths of the hidden files and folders that the checkout has. */
  async present(): Promise<string[]> {
    const { found } = await this.#find("hidden");
    return found.map((file) => path.join(this.#checkout.root, file));
  }

  /** Whether the checkout has all that `hidden` lists. A fresh clone has none of it. */
  async areComplete(): Promise<boolean> {
    return (await this.#find("hidden")).missing.length === 0;
  }

  /** The hidden paths, from the checkout's root. Throws if one is missing. */
  async required(): Promise<string[]> {
    const { found, missing } = await this.#find("hidden");
    if (missing.length === 0) return found;
    throw new UserError(
      `\`hidden\` lists "${missing[0]}", which is missing from ${this.#checkout.root}; create it, or take it off the list.`,
    );
  }

  /** Throws if an agent would get a hidden file anyway: from git, or through `copy`. */
  async refuseExposed(base: string): Promise<void> {
    if (this.#settings.hidden.length === 0) return;
    const { root, git } = this.#checkout;
    const { found } = await this.#find("hidden");

    const pathspecs = this.#settings.hidden
      .map((entry) => relativeEntry("hidden", entry, root))
      .flatMap((entry) => [`:(literal)${entry}`, `:(glob)${entry}`, `:(glob)${entry}/**`]);
    const tracked = await git.list(["ls-files", "-z", `--with-tree=${base}`, "--", ...pathspecs], {
      cwd: root,
    });
    if (tracked.length > 0)
      throw new UserError(
        `\`hidden\` covers ${few([...new Set(tracked)]).join(", ")}, which git tracks, so every agent can read it; list only ignored files.`,
      );

    const real = (file: string) => realpathSync(path.join(root, file));
    const copies = (await this.#find("copy")).found.map(real);
    const copied = found.find((file) =>
      copies.some((copy) => contains(copy, real(file)) || contains(real(file), copy)),
    );
    if (copied)
      throw new UserError(
        `\`hidden\` and \`copy\` both cover ${copied}, and every agent gets what \`copy\` lists; take it off one list.`,
      );
  }

  /** Calls `work` with the hidden files in `folder`, in place of whatever was at their paths. */
  async placedIn<T>(folder: string, work: () => Promise<T>): Promise<T> {
    return withCopies(this.#checkout.root, await this.required(), folder, work);
  }

  /** A mistake in a setting is the user's to correct, and must not count as a check's failure. */
  #find(setting: "hidden" | "copy") {
    return findListed(setting, this.#settings[setting], this.#checkout).catch((error) => {
      throw error instanceof SetupError ? new UserError(error.message, { cause: error }) : error;
    });
  }
}
