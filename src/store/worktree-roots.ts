// Chooses the folder that holds a store's worktrees. The store's own default path has a space on
// macOS, which breaks `$(CURDIR)` in a Makefile, and a hidden folder on Linux, from which servers
// such as Express refuse to send files.
import { lstatSync, realpathSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { ensurePrivateFolder, isPrivateFolder } from "../process/user-folder.ts";

/** Unlike /tmp, this survives a restart, and so does the work of an interrupted agent. */
const SHARED_FOLDER = "/var/tmp";

/**
 * What tools look for in each folder above the one that they run in, and then obey or run. In a
 * shared folder, another user could have put it there.
 */
const INHERITED_FROM_ABOVE = [
  ...["node_modules", "package.json", "pnpm-workspace.yaml", ".yarnrc", ".yarnrc.yml"],
  ...["conftest.py", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "uv.toml", ".venv"],
  ...[".cargo", "Cargo.toml", "rust-toolchain", "rust-toolchain.toml", "go.work", ".env"],
  ...["CLAUDE.md", "CLAUDE.local.md", ".claude", ".mcp.json", "AGENTS.md", "GEMINI.md"],
];

/** Whether a path has neither white space nor a hidden folder. */
export const isPlainPath = (file: string) => !/\s|\/\./.test(file);

/** The places outside the store where its worktrees may lie, the best first. */
export function outsideRoots(storeId: string, env: NodeJS.ProcessEnv): string[] {
  return [
    ...within(env.HOME || os.homedir(), `proctor-worktrees/${storeId}`),
    ...within(SHARED_FOLDER, `proctor-${process.getuid?.()}/${storeId}`),
  ].filter(isPlainPath);
}

/** Makes `root`, and says whether worktrees are safe there. */
export function claimRoot(root: string): boolean {
  const parent = path.dirname(root);
  try {
    if (hasForeignSettings(path.dirname(parent))) return false;
    // The parent is checked first, so that nothing is made through another user's link.
    return [parent, root].every(ensurePrivateFolder);
  } catch (error) {
    logIgnored(`making ${root} for worktrees`, error);
    return false;
  }
}

/** Whether `root` exists and is the user's alone. Nothing in any other is read or removed. */
export function isOwnRoot(root: string): boolean {
  return [path.dirname(root), root].every(isPrivateFolder);
}

function hasForeignSettings(folder: string): boolean {
  return INHERITED_FROM_ABOVE.some((name) => {
    const owner = lstatSync(path.join(folder, name), { throwIfNoEntry: false })?.uid;
    return owner !== undefined && owner !== 0 && owner !== process.getuid?.();
  });
}

function within(folder: string, name: string): string[] {
  try {
    const real = realpathSync(folder);
    return lstatSync(real).isDirectory() ? [path.join(real, name)] : [];
  } catch (error) {
    logIgnored(`looking for ${folder}`, error);
    return [];
  }
}
