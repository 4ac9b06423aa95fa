// Copies the agents' instructions and settings from the user's checkout to where an agent works.
import { constants, copyFileSync, readdirSync, rmdirSync } from "node:fs";
import path from "node:path";
import type { Objects } from "../../../git/objects.ts";
import type { Checkouts } from "../../../worktree/environment/checkouts.ts";
import type { Provisioner } from "../../../worktree/provisioner.ts";
import { homeOf, realPaths } from "../../../worktree/sandbox/paths.ts";
import { contains } from "../../../worktree/sandbox/policy.ts";
import { ancestors, makeParentFolders, remove } from "../../../worktree/setup/files.ts";
import { Trees } from "../../../worktree/setup/trees.ts";
import { findAgentFiles, ifPresent } from "./files.ts";

interface Source {
  root: string;
  tracked: Pick<Checkouts, "files" | "folders">;
  /** The full paths that no agent may see. */
  hidden: string[];
  env: NodeJS.ProcessEnv;
}

/**
 * Adds the agents' untracked files to what `setup` provides. Like all that is provided, they are
 * restored for each attempt and are never part of its work.
 */
export function withAgentFiles(
  setup: Provisioner,
  objects: Objects,
  findSource: () => Promise<Source>,
): Provisioner {
  const trees = new Trees(objects);
  let listing: Promise<{ root: string; files: string[] }> | undefined;
  return {
    ...setup,
    async provide(worktree, commit, signal) {
      listing ??= findSource().then(untrackedAgentFiles);
      const { root, files } = await listing;
      if (files.length === 0) return setup.provide(worktree, commit, signal);

      const { tree } = await objects.commit(commit);
      const wanted: string[] = [];
      for (const file of files) if (!(await trees.at(tree, file))) wanted.push(file);
      // Set-up must not find the last attempt's copies, or it could take them for its own output.
      for (const file of wanted) await removeWithEmptyParents(worktree.path, file);
      const provided = await setup.provide(worktree, commit, signal);
      const missing = wanted.filter(
        (file) => !provided.some((other) => contains(other.replace(/\/$/, ""), file)),
      );
      for (const file of missing) copyFile(root, worktree.path, file);
      return [...provided, ...missing];
    },
  };
}

/**
 * Gives the folder of an agent that leads several steps the instructions and settings at the top of
 * one step's worktree. Claude Code's settings stay behind, because their hooks expect the project's
 * files. It gets their rules as arguments.
 */
export function copyAgentFilesToLead(worktree: string, folder: string): void {
  const [top = worktree] = realPaths([worktree]);
  for (const file of findAgentFiles(top, [""])) {
    // A link that an agent made may lead to a file that the sandbox hides from agents.
    const isInside = realPaths([path.join(top, file)]).some((real) => contains(top, real));
    if (isInside && !file.startsWith(".claude/settings")) copyFile(top, folder, file);
  }
}

function untrackedAgentFiles({ root, tracked, hidden, env }: Source) {
  // A checkout can hold a CLI's own home, as a repository of dotfiles does.
  const homes = [".claude", ".codex", ".gemini", ".opencode", ".agents"]
    .map((name) => path.join(homeOf(env), name))
    .concat(env.CLAUDE_CONFIG_DIR ?? [], env.CODEX_HOME ?? []);
  const ownHomes = realPaths(homes).filter((home) => contains(root, home) && home !== root);
  const files = findAgentFiles(root, tracked.folders, [...realPaths(hidden), ...ownHomes]);
  return { root, files: files.filter((file) => !tracked.files.has(file)) };
}

/** Copies the content and not a link, so that an agent's edit cannot reach the original. */
function copyFile(from: string, to: string, file: string): void {
  const copy = makeParentFolders(to, file);
  ifPresent(() => copyFileSync(path.join(from, file), copy, constants.COPYFILE_EXCL));
}

async function removeWithEmptyParents(folder: string, file: string): Promise<void> {
  await remove(makeParentFolders(folder, file));
  for (const parent of ancestors(file).reverse()) {
    if (readdirSync(path.join(folder, parent)).length > 0) return;
    rmdirSync(path.join(folder, parent));
  }
}
