// Lists the small ignored files and folders that the user's checkout has and worktrees lack.
import { readdirSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import { logIgnored } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import { contains } from "./sandbox/policy.ts";
import { findListed } from "./setup/copies.ts";

const MAX_PATHS = 200;
/** The most that one path may hold, and all of them together. */
const MAX_BYTES = { each: 10 * 2 ** 20, all: 100 * 2 ** 20 };
const MAX_FILES_IN_FOLDER = 500;

/** Dependencies are set-up's job, and no test needs a cache or a log. */
const NEVER_WORTH_COPYING =
  /(^|\/)(node_modules|__pycache__|\.?venv|\.(\w+_cache|cache|tox|nox|idea|DS_Store)|[^/]+\.(pyc|log|swp|tsbuildinfo))$/;

/** The shallowest come first, since settings lie near the top. The checkout is only read. */
export async function lackingPaths(
  repository: Repository,
  settings: Pick<Settings, "copy" | "hidden">,
  store: string,
): Promise<string[]> {
  const { root, git } = repository;
  const [ignored, copied, hidden] = await Promise.all([
    git.list(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    findListed("copy", settings.copy, repository),
    findListed("hidden", settings.hidden, repository),
  ]);
  // Only hidden checks may see the hidden files, by whatever name.
  const offLimits = [
    store,
    ...[...copied.found, ...hidden.found].map((file) => realpathSync(path.join(root, file))),
  ];
  const depth = (file: string) => file.split("/").length;
  const paths = ignored
    .map((entry) => entry.replace(/\/$/, ""))
    .filter((file) => !NEVER_WORTH_COPYING.test(file))
    .sort((a, b) => depth(a) - depth(b));

  const chosen: string[] = [];
  let total = 0;
  for (const file of paths) {
    if (chosen.length === MAX_PATHS) break;
    if (chosen.some((folder) => contains(folder, file))) continue;
    const bytes = bytesToCopy(path.join(root, file), offLimits);
    if (bytes > MAX_BYTES.each || total + bytes > MAX_BYTES.all) continue;
    chosen.push(file);
    total += bytes;
  }
  return chosen;
}

/**
 * Infinity for what must not be copied: a path in `offLimits`, a socket or a pipe, and a folder with
 * too many files or with a link, through which a check could write to the checkout.
 */
function bytesToCopy(file: string, offLimits: string[]): number {
  try {
    const real = realpathSync(file);
    if (offLimits.some((other) => contains(other, real) || contains(real, other))) return Infinity;
    const stats = statSync(real);
    if (!stats.isDirectory()) return stats.isFile() ? stats.size : Infinity;
    let [bytes, files] = [0, 0];
    const folders = [real];
    for (const folder of folders) {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (++files > MAX_FILES_IN_FOLDER) return Infinity;
        if (entry.isDirectory()) folders.push(path.join(folder, entry.name));
        else if (entry.isFile()) bytes += statSync(path.join(folder, entry.name)).size;
        else return Infinity;
      }
    }
    return bytes;
  } catch (error) {
    logIgnored(`measuring ${file}`, error);
    return Infinity;
  }
}
