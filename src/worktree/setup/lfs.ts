// Detects files whose Git LFS content is missing, and says how to get it.
import { readFileSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../../errors.ts";
import { which } from "../../process/which.ts";
import { count } from "../../text/clip.ts";
import { SetupError } from "../provisioner.ts";
import type { Checkout } from "./checkout.ts";
import { lstatIfExists } from "./files.ts";
import type { SetupOptions } from "./options.ts";

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n/;
const MAX_POINTER_BYTES = 1024;

/** Refuses a worktree in which any of `files` holds an LFS pointer where its content should be. */
export async function requireLfsContent(
  options: SetupOptions,
  checkout: Checkout,
  folder: string,
  files: string[],
) {
  const pointers = files.filter((file) => isPointer(path.join(folder, file)));
  const [first, ...rest] = pointers.length > 0 ? await checkout.filteredBy("lfs", pointers) : [];
  if (first === undefined) return;
  const subject =
    rest.length > 0 ? `${first} and ${count(rest.length, "more file")} are` : `${first} is`;
  throw new SetupError(`${subject} kept in Git LFS, ${await remedy(options)}.`);
}

/**
 * Rethrows a failed checkout's `error`, in plain words if LFS was the cause. Git has no exit status
 * for that, so its text is matched.
 */
export function explainLfs(error: unknown): never {
  const output = messageOf(error);
  if (/git-lfs: (command )?not found/.test(output)) {
    throw new SetupError(
      "This commit keeps files in Git LFS, but git-lfs is not on the PATH; install it.",
      output,
      { cause: error },
    );
  }
  if (!output.includes("smudge filter lfs failed")) throw error;
  const file = output.match(/Error downloading object: (.+?) \(\w+\):/)?.[1] ?? "A file";
  throw new SetupError(
    `${file} is kept in Git LFS, and its content could not be had; run \`git lfs pull\`.`,
    output,
    { cause: error },
  );
}

function isPointer(file: string): boolean {
  const stats = lstatIfExists(file);
  return (
    !!stats?.isFile() &&
    stats.size < MAX_POINTER_BYTES &&
    POINTER.test(readFileSync(file, "latin1"))
  );
}

async function remedy({ git, env }: SetupOptions): Promise<string> {
  if (!which("git-lfs", env))
    return "but git-lfs is not on the PATH; install it, then run `git lfs install`";
  const filter = await git.text(["config", "--get-regexp", "^filter\\.lfs\\.(smudge|process)$"], {
    allow: [1],
  });
  if (!filter) return "which is not set up here; run `git lfs install` and `git lfs pull`";
  if (filter.includes("--skip"))
    return "which is set to skip content; run `git lfs install --force`";
  if (env.GIT_LFS_SKIP_SMUDGE) return "which is set to skip content; unset GIT_LFS_SKIP_SMUDGE";
  return "and the content is missing; run `git lfs pull`, and see that lfs.fetchexclude does not leave it out";
}
