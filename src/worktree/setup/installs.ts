// Works out which installs a commit's lockfiles call for.
import path from "node:path";
import { INSTALLERS, type Installer, LIFECYCLE } from "./installers.ts";
import {
  buildScripts,
  localDependencies,
  type Package,
  parsePackage,
  pnpmWorkspaces,
  workspaceOf,
} from "./packages.ts";

export interface SetupCommand {
  /** The command as a person would type it. */
  shown: string;
  program: string;
  args: string[];
  /** The folder to run the command in, relative to the repository's root. */
  folder: string;
  env?: NodeJS.ProcessEnv;
}

export interface Install {
  command: SetupCommand;
  installer: Installer;
  /**
   * The project's own install scripts. What they make goes stale with any change, so they run for
   * every commit.
   */
  builds: SetupCommand[];
  /** The packages' programs, which an installer makes executable once they are built. */
  programs: string[];
  /** The folders that the install fills, such as node_modules. */
  targets: string[];
  /** Tracked paths of which the install holds a copy. */
  copied: string[];
}

/** Reads a tracked file. */
type ReadTrackedFile = (file: string) => Promise<string | null>;

const { dirname, basename, join } = path.posix;

/**
 * Folders of tests, examples and vendored code. A lockfile in one of them, or deeper than
 * MAX_DEPTH, is not the project's own.
 */
const AUXILIARY_FOLDER =
  /(^|\/)(\.[^/]+|_*(tests?|fixtures?)_*|testdata|specs?|docs?|(example|sample|demo|template|context|benchmark)s?|vendor|third.party|node_modules)(\/|$)/i;
const MAX_DEPTH = 2;

export async function findInstalls(files: string[], read: ReadTrackedFile): Promise<Install[]> {
  const packages = await readPackages(files, read);
  const lockfiles = files.filter((file) =>
    INSTALLERS.some(({ lockfiles }) => lockfiles.includes(basename(file))),
  );
  const folders = [...new Set(lockfiles.map(dirname))].filter(
    (folder) => folder.split("/").length <= MAX_DEPTH && !AUXILIARY_FOLDER.test(folder),
  );

  const installs: Install[] = [];
  const covered = new Set<Package>();
  for (const folder of folders) {
    const usable = await installersFor(folder, lockfiles, read);
    const root = packages.find((member) => member.folder === folder);
    const node = usable.filter(({ installer }) => installer.ecosystem === "node");
    const chosen =
      node.find(({ installer }) => root?.packageManager.startsWith(`${installer.program}@`)) ??
      node[0];
    if (root && chosen && !covered.has(root)) {
      const pnpm = chosen.installer.program === "pnpm";
      const patterns = pnpm
        ? pnpmWorkspaces((await read(join(folder, "pnpm-workspace.yaml"))) ?? "")
        : root.workspaces;
      const members = workspaceOf(root, patterns, packages);
      for (const member of members) covered.add(member);
      installs.push(await nodeInstall(folder, chosen, members, read));
    }
    const python = usable.find(({ installer }) => installer.ecosystem === "python");
    if (python && files.includes(join(folder, "pyproject.toml")))
      installs.push(pythonInstall(folder, python));
  }
  return installs;
}

/**
 * Whether any package of the project's has a script that builds on install, whoever installs it.
 */
export async function buildsOnInstall(files: string[], read: ReadTrackedFile): Promise<boolean> {
  const packages = await readPackages(files, read);
  return packages.some(
    (member) => !AUXILIARY_FOLDER.test(member.folder) && buildScripts(member, LIFECYCLE).length > 0,
  );
}

function readPackages(files: string[], read: ReadTrackedFile): Promise<Package[]> {
  const manifests = files.filter(
    (file) => basename(file) === "package.json" && !/(^|\/)node_modules\//.test(file),
  );
  return Promise.all(manifests.map(async (file) => parsePackage(dirname(file), await read(file))));
}

interface LockfileMatch {
  installer: Installer;
  lock: string;
}

async function installersFor(
  folder: string,
  lockfiles: string[],
  read: ReadTrackedFile,
): Promise<LockfileMatch[]> {
  const found: LockfileMatch[] = [];
  for (const installer of INSTALLERS) {
    const file = installer.lockfiles
      .map((name) => join(folder, name))
      .find((name) => lockfiles.includes(name));
    if (!file) continue;
    const lock = (await read(file)) ?? "";
    if (installer.recognises?.test(lock) ?? true) found.push({ installer, lock });
  }
  return found;
}

async function nodeInstall(
  folder: string,
  match: LockfileMatch,
  members: Package[],
  read: ReadTrackedFile,
): Promise<Install> {
  const { program, args, env, lifecycle, memberLifecycle = lifecycle } = match.installer;
  const settings = `${await read(join(folder, ".npmrc"))}\n${await read(join(folder, ".yarnrc"))}`;
  const isOn = (setting: string) =>
    new RegExp(`^\\s*(--)?${setting}[\\s=]+"?true`, "m").test(settings);
  const scripted = isOn("ignore-scripts") ? [] : members;
  const linksFolders = program === "npm" && !isOn("install-links");
  const local = members
    .flatMap(localDependencies)
    .filter((target) => !linksFolders || /\.(tar|gz)$/.test(target));
  return {
    command: { ...command(program, args, folder), env },
    installer: match.installer,
    builds: scripted.flatMap((member) =>
      buildScripts(member, member.folder === folder ? lifecycle : memberLifecycle).map((script) =>
        command(program, ["run", script], member.folder),
      ),
    ),
    programs: members.flatMap((member) => member.bin.map((file) => join(member.folder, file))),
    targets: members.map((member) => join(member.folder, "node_modules")),
    copied: [...local, ...copiedFolders(folder, match)],
  };
}

function pythonInstall(folder: string, match: LockfileMatch): Install {
  const { program, args, env } = match.installer;
  // uv would reuse its cached build of a local package for as long as pyproject.toml stays the
  // same.
  const local = [
    ...match.lock.matchAll(
      /^name = "(.+)"\s+(?:version = .+\s+)?source = \{ (?:editable|directory) /gm,
    ),
  ];
  const reinstallFlags = local.map(([, name]) => `--reinstall-package=${name}`);
  return {
    command: { ...command(program, args, folder), args: [...args, ...reinstallFlags], env },
    installer: match.installer,
    builds: [],
    programs: [],
    targets: [join(folder, ".venv")],
    copied: copiedFolders(folder, match),
  };
}

function copiedFolders(folder: string, { installer, lock }: LockfileMatch): string[] {
  const matches = installer.copiedFolders ? [...lock.matchAll(installer.copiedFolders)] : [];
  return matches.map(([, target = ""]) => join(folder, target));
}

function command(program: string, args: string[], folder: string): SetupCommand {
  return {
    shown: [program, ...args].join(" ") + (folder === "." ? "" : ` (in ${folder})`),
    program,
    args,
    folder,
  };
}
