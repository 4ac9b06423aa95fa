// Keeps installers out of the user's Python environment. A worktree gets a virtual environment of
// its own, which starts empty, imports all of the user's packages, and takes whatever is installed.
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { which } from "../../process/which.ts";
import { quote } from "../../text/shell.ts";
import { realPaths } from "../sandbox/paths.ts";
import { entriesOf } from "./links.ts";
import { pythonEnvironmentOf } from "./python.ts";

const INTERPRETER = /^(python|pypy)[\d.]*t?$/;
/** A `#!` line that names Python, or the two lines that installers write when its path is long. */
const PYTHON_SCRIPT = /^#!(\S*\/(python|pypy)[\d.]*t?\s|\/bin\/sh\n'''exec' .*\/(python|pypy))/;
const MAX_SCRIPT_BYTES = 2 ** 16;

/** The virtual or conda environment into which `pip install` or `uv pip install` would write. */
export function activeEnvironment(env: NodeJS.ProcessEnv): string | null {
  const python = which("python", env) ?? which("python3", env);
  const folders = [
    python && path.dirname(path.dirname(python)),
    env.VIRTUAL_ENV?.replace(/\/+$/, ""),
  ];
  const found = folders.find(
    (folder) => folder && pythonEnvironmentOf(folder) === folder && siteFolders(folder).length > 0,
  );
  return found ?? null;
}

/** Fills the empty folder `overlay` with a virtual environment on top of `environment`. */
export function writeOverlay(overlay: string, environment: string): void {
  const [theirs, ours] = [path.join(environment, "bin"), path.join(overlay, "bin")];
  const settings = path.join(environment, "pyvenv.cfg");
  writeFileSync(
    path.join(overlay, "pyvenv.cfg"),
    existsSync(settings)
      ? readFileSync(settings)
      : `home = ${theirs}\ninclude-system-site-packages = true\n`,
  );
  for (const site of siteFolders(environment)) {
    mkdirSync(path.join(overlay, site), { recursive: true });
    const hex = Buffer.from(path.join(environment, site)).toString("hex");
    // Python reads these files in order of their names, so what is installed here comes first.
    writeFileSync(
      path.join(overlay, site, "zz-proctor.pth"),
      `import os, site; site.addsitedir(os.fsdecode(bytes.fromhex("${hex}")))\n`,
    );
  }
  // Some builds of Python install compiled packages under this name.
  symlinkSync("lib", path.join(overlay, "lib64"));

  mkdirSync(ours);
  const programs = entriesOf(theirs).map(({ name }) => name);
  const interpreters = programs.filter((name) => INTERPRETER.test(name));
  for (const name of interpreters)
    for (const real of realPaths([path.join(theirs, name)]))
      symlinkSync(real, path.join(ours, name));
  // A script such as `pip` names the user's interpreter, so it is started with this one instead.
  const python = quote(path.join(ours, interpreters[0] ?? "python"));
  for (const name of programs.filter((name) => isPythonScript(path.join(theirs, name))))
    writeFileSync(
      path.join(ours, name),
      `#!/bin/sh\nexec ${python} ${quote(path.join(theirs, name))} "$@"\n`,
      { mode: 0o755 },
    );
}

/** The variables that put `overlay` in the place of `environment`. */
export function overlayVariables(
  env: NodeJS.ProcessEnv,
  overlay: string,
  environment: string,
): NodeJS.ProcessEnv {
  const programs = path.join(environment, "bin");
  // The user's folder stays behind the overlay's, for the programs that are not Python's.
  const folders = (env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((folder) =>
      path.resolve(folder) === programs ? [path.join(overlay, "bin"), folder] : folder,
    );
  const changed: NodeJS.ProcessEnv = { PATH: folders.join(path.delimiter) };
  // uv and Poetry choose an environment by these, and prefer them to conda's.
  if (env.VIRTUAL_ENV || env.CONDA_PREFIX) changed.VIRTUAL_ENV = overlay;
  if (`${env.UV_PYTHON}/`.startsWith(`${environment}/`)) changed.UV_PYTHON = overlay;
  return changed;
}

/** The environment's package folders, from its root. Conda links `python3.1` to `python3.12`. */
function siteFolders(environment: string): string[] {
  return entriesOf(path.join(environment, "lib"))
    .filter((entry) => entry.isDirectory() && INTERPRETER.test(entry.name))
    .map(({ name }) => path.join("lib", name, "site-packages"))
    .filter((site) => existsSync(path.join(environment, site)));
}

function isPythonScript(file: string): boolean {
  const [real] = realPaths([file]);
  const stats = real ? statSync(real) : null;
  if (!stats?.isFile() || stats.size > MAX_SCRIPT_BYTES) return false;
  return !INTERPRETER.test(path.basename(file)) && PYTHON_SCRIPT.test(readFileSync(file, "latin1"));
}
