// Finds the commit hooks that git would run in the user's checkout. It starts no process.
import os from "node:os";
import path from "node:path";
import { configValue, type Repository } from "../../git/repository.ts";
import { which } from "../../process/which.ts";
import { lstatIfExists } from "../../worktree/setup/files.ts";

/** In the order in which git runs them. */
const EVENTS = ["pre-commit", "commit-msg"] as const;

/** A hook is a program in the hooks folder, or a shell command in git's configuration. */
export type Hook = { event: (typeof EVENTS)[number] } & ({ file: string } | { command: string });

export function hooksFolder(repository: Repository): string {
  const chosen = configValue(repository, "core.hookspath");
  if (chosen === undefined) return path.join(repository.gitDir, "hooks");
  return path.resolve(repository.root, chosen.replace(/^~(?=\/|$)/, os.homedir()));
}

export function findHooks(repository: Repository): Hook[] {
  const folder = hooksFolder(repository);
  return EVENTS.flatMap((event): Hook[] => {
    const file = path.join(folder, event);
    const exists = which(file, {}) !== null && !isIdleHuskyHook(file);
    const configured = configuredCommands(repository, event).map((command) => ({ event, command }));
    return [...configured, ...(exists ? [{ event, file }] : [])];
  });
}

/** Such as "pre-commit and commit-msg hooks". */
export function describeHooks(hooks: Hook[]): string {
  const events = [...new Set(hooks.map(({ event }) => event))];
  return `${events.join(" and ")} ${hooks.length === 1 ? "hook" : "hooks"}`;
}

export const NO_HOOKS =
  "`hooks` is on, but this checkout has no pre-commit or commit-msg hook; install them, as with `npx husky` or `pre-commit install`.";

/** What `doctor` and a run say when `hooks` is off. */
export function hooksAreOff(hooks: Hook[]): string {
  return `Steps land without your ${describeHooks(hooks)}; set \`hooks = true\` in proctor.toml to change that.`;
}

/** Husky installs every hook in `.husky/_`. Each only calls the script of its name one folder up. */
function isIdleHuskyHook(file: string): boolean {
  const folder = path.dirname(file);
  if (path.basename(folder) !== "_" || !lstatIfExists(path.join(folder, "husky.sh"))) return false;
  return !lstatIfExists(path.join(folder, "..", path.basename(file)));
}

function configuredCommands(repository: Repository, event: string): string[] {
  const names = repository.config.flatMap(([key, value]) =>
    value === event ? (/^(hook\..+)\.event$/.exec(key)?.[1] ?? []) : [],
  );
  return [...new Set(names)]
    .filter((name) => !/^(false|no|off|0)$/i.test(configValue(repository, `${name}.enabled`) ?? ""))
    .flatMap((name) => configValue(repository, `${name}.command`) ?? []);
}
