// Asks test runners for their results through the environment, so that a check's text and output
// stay as they are, however deep in scripts the runner is started.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { logIgnored } from "../../debug.ts";
import { which } from "../../process/which.ts";
import { lstatIfExists } from "../../worktree/setup/files.ts";
import type { Experiment } from "../check-runner.ts";

/**
 * The folder of hook scripts. The build copies it next to the bundle, so this path works there too.
 */
const HOOKS_FOLDER = fileURLToPath(new URL("hooks", import.meta.url));

/** The programs that hooks/wrapper.sh wraps, if they are installed. */
const WRAPPED_PROGRAMS = [
  "python",
  "python3",
  "pytest",
  "coverage",
  "uv",
  "poetry",
  "node",
  "go",
  "cargo",
];

export interface Hooks {
  env: NodeJS.ProcessEnv;
  /** Where the hooks write one file for each run of a runner. */
  records: string;
}

interface Install {
  hooks: string;
  wrappers: string[];
  /** Every file and folder of the install. */
  paths: string[];
  stamp: string;
}

/** The latest install in each folder. Writing one costs more than running a quick check. */
const installs = new Map<string, Install>();

/**
 * Installs the hooks in `folder`, and returns the environment that activates them. If an earlier
 * check has touched the folder it is emptied first, so that its records are never read.
 */
export function installHooks(folder: string, env: NodeJS.ProcessEnv): Hooks {
  const records = path.join(folder, "records");
  const last = installs.get(folder);
  const isUntouched =
    last !== undefined &&
    last.stamp === stampOf(last.paths, env) &&
    fs.readdirSync(records).length === 0;
  const { hooks, wrappers } = isUntouched ? last : install(folder, env);
  const list = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(path.delimiter);
  return {
    records,
    env: {
      ...env,
      ...(env.PATH && { PATH: list(...wrappers, env.PATH) }),
      PYTHONPATH: list(hooks, env.PYTHONPATH),
      NODE_OPTIONS: `--require "${hooks}/node.cjs" ${env.NODE_OPTIONS ?? ""}`.trim(),
    },
  };
}

function install(folder: string, env: NodeJS.ProcessEnv): Install {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  const hooks = path.join(fs.realpathSync(folder), "hooks");
  fs.mkdirSync(hooks);
  fs.mkdirSync(path.join(folder, "records"));
  for (const file of fs.readdirSync(HOOKS_FOLDER))
    fs.copyFileSync(path.join(HOOKS_FOLDER, file), path.join(hooks, file));
  fs.chmodSync(path.join(hooks, "wrapper.sh"), 0o755);
  fs.symlinkSync(process.execPath, path.join(hooks, "runtime"));

  // Each wrapper has its own folder, so that it can take itself off PATH and leave the others.
  const wrappers = WRAPPED_PROGRAMS.filter((name) => which(name, env)).map((name) => {
    fs.mkdirSync(path.join(hooks, name));
    fs.linkSync(path.join(hooks, "wrapper.sh"), path.join(hooks, name, name));
    return path.join(hooks, name);
  });
  const inside = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  const paths = [folder, ...inside.map((name) => path.join(folder, name))];
  const installed = { hooks, wrappers, paths, stamp: stampOf(paths, env) };
  installs.set(folder, installed);
  return installed;
}

/**
 * Changes when one of `paths` is written to, or a program is added to the PATH, since nothing can set
 * a file's change time.
 */
function stampOf(paths: string[], { PATH = "" }: NodeJS.ProcessEnv): string {
  // The slash makes lstat follow a link to a folder.
  const searched = PATH.split(path.delimiter).map((folder) => `${folder}/`);
  const stats = [...paths, ...searched].map((file) => lstatIfExists(file));
  return JSON.stringify(stats.map((one) => one && [one.ino, one.size, one.ctimeMs]));
}

/** Tells the hooks which tests to run, and gives gutted functions a folder for their marks. */
export function prepareExperiment(hooks: Hooks, experiment: Experiment, worktree: string): void {
  installs.delete(path.dirname(hooks.records));
  const files = experiment.onlyFiles.map((file) => path.join(worktree, file));
  const only = JSON.stringify({ files, goTests: experiment.onlyGoTests });
  fs.writeFileSync(path.join(hooks.records, "../hooks/only.json"), only);
  hooks.env.PROCTOR_MARKS = marksFolder(hooks);
  fs.mkdirSync(marksFolder(hooks));
}

export function marksLeft(hooks: Hooks): string[] {
  try {
    return fs.readdirSync(marksFolder(hooks));
  } catch (error) {
    logIgnored("reading the marks of gutted functions", error);
    return [];
  }
}

const marksFolder = ({ records }: Hooks) => path.join(records, "../marks");
