// Finds the instructions and settings that a person keeps for their agents in a checkout.
import { readdirSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../../../debug.ts";
import { codeOf, messageOf } from "../../../errors.ts";
import { grouped } from "../../../text/clip.ts";
import { SetupError } from "../../../worktree/provisioner.ts";
import { contains } from "../../../worktree/sandbox/policy.ts";

const MAX_FILES = 5000;
const MAX_MEGABYTES = 200;

/** The files and folders that the CLIs look for, at the top of a project or further down. */
const NAMES = new Set([
  ...["CLAUDE.md", "CLAUDE.local.md", ".claude", ".mcp.json"],
  ...["AGENTS.md", "AGENTS.override.md", ".agents", ".codex"],
  ...["opencode.json", "opencode.jsonc", ".opencode"],
  ...["GEMINI.md", ".gemini", ".geminiignore"],
]);
/** What the CLIs keep directly in those folders that is state or a login, and not a setting. */
const STATE =
  /^(worktrees|projects|sessions|plans|todos|checkpoints|history|logs?|cache|\.?tmp|scheduled_tasks\.json|auth\.json|\.credentials\.json|oauth_creds\.json)$|\.(lock|log|jsonl|sqlite.*)$/;
const NEVER_COPIED = new Set([".git", "node_modules", ".venv", "__pycache__", ".DS_Store"]);

/** Whether a path from the top of a checkout is one of the agents' files, or lies among them. */
export function isAgentFile(file: string): boolean {
  return file.split("/").some((name) => NAMES.has(name));
}

/**
 * The agents' files in `folders` of the checkout at `root`, as paths from `root`. Links are
 * followed. Nothing is listed from the real paths in `excluded`.
 */
export function findAgentFiles(
  root: string,
  folders: Iterable<string>,
  excluded: string[] = [],
): string[] {
  const found = new Set<string>();
  let bytes = 0;

  function visit(file: string, parents: string[]): void {
    const real = ifPresent(() => realpathSync.native(path.join(root, file)));
    // A link may lead nowhere, or back to a folder that holds it.
    if (!real || parents.includes(real) || contains(real, root)) return;
    if (found.has(file) || excluded.some((folder) => contains(folder, real))) return;
    const stats = statSync(real);
    if (stats.isDirectory()) {
      for (const name of ifPresent(() => readdirSync(real)) ?? []) {
        const isState = parents.length === 0 && STATE.test(name);
        if (!isState && !NEVER_COPIED.has(name)) visit(`${file}/${name}`, [...parents, real]);
      }
    } else if (stats.isFile()) {
      found.add(file);
      bytes += stats.size;
      if (found.size > MAX_FILES || bytes > MAX_MEGABYTES * 2 ** 20)
        throw new SetupError(
          `The agents' instructions and settings in ${root} pass the limit of ${grouped(MAX_FILES)} files or ${MAX_MEGABYTES} MB at ${file}; move out what the agents do not need.`,
        );
    }
  }

  for (const folder of folders) {
    for (const name of namesIn(path.join(root, folder)))
      if (NAMES.has(name)) visit(path.join(folder, name), []);
  }
  return [...found].sort();
}

/** A tracked folder may be absent, or closed to the user, as a container's data folder can be. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    logIgnored("listing a folder of the checkout", error);
    return [];
  }
}

/**
 * Reads something that need not exist. Any other failure is an error, since an agent must not start
 * without rules that its owner wrote.
 */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(codeOf(error) ?? ""))
      throw new SetupError(`An agent's settings cannot be read: ${messageOf(error)}.`, "", {
        cause: error,
      });
    logIgnored("looking for an agent's settings", error);
    return undefined;
  }
}
