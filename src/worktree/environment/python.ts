// An editable install makes the user's Python environment import from their checkout. Proctor must
// not change that environment, so a `sitecustomize` module on PYTHONPATH redirects each Python
// process to the worktree as it starts.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { which } from "../../process/which.ts";
import { quote } from "../../text/shell.ts";
import type { Checkouts } from "./checkouts.ts";
import { entriesOf } from "./links.ts";
import { execNext } from "./wrapper.ts";

/** The virtual or conda environment that `file` is, or lies in. */
export function pythonEnvironmentOf(file: string): string | null {
  for (let folder = path.resolve(file); folder !== "/"; folder = path.dirname(folder)) {
    if (["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(path.join(folder, mark))))
      return folder;
  }
  return null;
}

/**
 * A warning, if an agent or set-up has made the active environment import from one of `worktrees`.
 */
export function repointedWarning(env: NodeJS.ProcessEnv, worktrees: string): string[] {
  const python = which("python3", env);
  const environment = env.VIRTUAL_ENV || (python && pythonEnvironmentOf(python));
  if (!environment) return [];
  const inside = (folder: string) =>
    entriesOf(folder).map((entry) => ({ entry, file: path.join(folder, entry.name) }));
  const isRepointed = inside(path.join(environment, "lib"))
    .flatMap(({ file }) => inside(path.join(file, "site-packages")))
    .filter(
      ({ entry }) => entry.isFile() && /\.(pth|egg-link)$|^_.*editable.*\.py$/.test(entry.name),
    )
    .some(({ file }) => readFileSync(file, "utf8").includes(worktrees));
  const advice = "Install your project again from your checkout. --sandbox prevents this.";
  return isRepointed
    ? [
        `Your virtual environment (${environment}) now imports from a worktree of this run. ${advice}`,
      ]
    : [];
}

/** A script that puts `hook` back on PYTHONPATH, and runs the next program called `name`. */
export function pythonWrapper(name: string, folder: string, hook: string): string {
  return `hook=${quote(hook)}
case ":$PYTHONPATH:" in *:"$hook":*) ;; *) export PYTHONPATH="$hook\${PYTHONPATH:+:$PYTHONPATH}" ;; esac
${execNext(name, folder)}`;
}

/**
 * The text of `sitecustomize.py` for one worktree. `worktrees` is the folder that holds all the
 * others.
 */
export function sitecustomize(checkouts: Checkouts, worktree: string, worktrees: string): string {
  const versionFiles = [...checkouts.files].filter((file) => path.basename(file) === "_version.py");
  const text = (value: string) => `fsdecode("${Buffer.from(value).toString("hex")}")`;
  return `# Written by proctor: what Python would import from the checkout comes from this worktree.
import os, sys
from types import MethodType

def fsdecode(digits):
    return os.fsdecode(bytes.fromhex(digits))

if sys.version_info >= (3, 5):
    WORKTREE = ${text(worktree)}
    WORKTREES = ${text(worktrees)}
    CHECKOUTS = ${text(checkouts.roots.join("\0"))}.split("\\0")
    TRACKED = set(${text([...checkouts.folders, ...versionFiles].join("\0"))}.split("\\0"))
${REDIRECT}`;
}

const REDIRECT = `
def inside(folder, path):
    return (path + "/").startswith(folder + "/")

def moved(folder):
    """The worktree's counterpart of a folder of source. Any other folder is returned as it is."""
    if not isinstance(folder, str) or not os.path.isabs(folder):
        return folder
    real = os.path.realpath(folder)
    if inside(WORKTREE, real):
        return folder
    roots = CHECKOUTS
    if inside(WORKTREES, real):
        # "pip install -e ." as set-up leaves the environment pointing at whichever worktree ran it last.
        above, tree, below = real[len(WORKTREES):].partition("/tree/")
        roots = [WORKTREES + above + tree + below.split("/")[0]] if tree else []
    for root in roots:
        if inside(root, real):
            relative = real[len(root) + 1:]
            own = os.path.join(WORKTREE, relative).rstrip("/")
            return own if relative in TRACKED else folder
    return folder

def copies_in(site):
    """Each package or module that a plain "pip install ." copied from the checkout, with its original."""
    for name in os.listdir(site) if os.path.isdir(site) else []:
        try:
            with open(os.path.join(site, name, "direct_url.json"), encoding="utf-8") as origin:
                import json
                from urllib.parse import unquote
                url = json.load(origin)["url"]
            with open(os.path.join(site, name, "RECORD"), encoding="utf-8") as record:
                files = [line.split(",")[0] for line in record]
        except (OSError, ValueError, KeyError):
            continue
        # The worktree's source cannot stand in for a package that was compiled.
        if not url.startswith("file:///") or any(file.endswith(".so") for file in files):
            continue
        project = os.path.realpath(unquote(url[len("file://"):]))
        if not any(inside(root, project) for root in CHECKOUTS):
            continue
        for file in files:
            if file.endswith("/__init__.py") or (file.endswith(".py") and "/" not in file):
                originals = [os.path.join(project, layout, file) for layout in ("src", "", "lib", "python")]
                for original in [path for path in originals if os.path.isfile(path)][:1]:
                    yield os.path.join(site, file), original

def corrected(spec):
    """What a finder found, or its counterpart in the worktree, or None if the worktree has none."""
    if spec is None or not spec.has_location:
        return spec
    folder, name = os.path.split(os.path.realpath(COPIES.get(spec.origin, spec.origin)))
    own = moved(folder)
    if own == folder:
        return spec
    file = os.path.join(own, name)
    return spec_from_file_location(spec.name, file) if os.path.isfile(file) else None

def generated_version(name, path):
    """An install writes _version.py among the source, where git ignores it, so only the checkout has one."""
    for folder in path:
        relative = os.path.join(folder[len(WORKTREE) + 1:], "_version.py")
        if inside(WORKTREE, folder) and relative not in TRACKED:
            for root in CHECKOUTS:
                if os.path.isfile(os.path.join(root, relative)):
                    return spec_from_file_location(name, os.path.join(root, relative))

def correct(finder):
    find = finder.find_spec
    def find_spec(_, name, path=None, target=None):
        spec = corrected(find(name, path, target))
        if spec is None and path and name.endswith("._version"):
            return generated_version(name, path)
        return spec
    # Bound, as the original is: pytest keeps it in a class of its own.
    finder.find_spec = MethodType(find_spec, finder)

def redirect():
    # Paths from .pth files and egg-links. One that holds an install's metadata stays, last, for that alone.
    before = list(sys.path)
    sys.path[:] = [moved(entry) for entry in before]
    for entry in before:
        if entry not in sys.path and os.path.isdir(entry):
            if any(name.endswith(".egg-info") for name in os.listdir(entry)):
                sys.path.append(entry)
    # The tables of setuptools' finders also say where namespace packages lie.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(folder) for package, folder in mapping.items()})
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(moved, folders)
    # Every other route, such as a tree of links or a build backend's own finder, ends in a finder's answer.
    for finder in sys.meta_path:
        if finder not in (BuiltinImporter, FrozenImporter) and hasattr(finder, "find_spec"):
            try:
                correct(finder)
            except (AttributeError, TypeError):
                pass  # A finder that is written in C.

def run_hidden_sitecustomize():
    """Python runs only the first module of this name, and the system or the project may have its own."""
    # This folder goes, so that the next one cannot come back to it. So does that of a run around this run.
    sys.path[:] = [entry for entry in sys.path if not entry.endswith("/environment/python")]
    spec = PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.has_location:
        module = sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(module)

if sys.version_info >= (3, 5):
    # Now, since a finder that imports would be asked again.
    from importlib.machinery import BuiltinImporter, FrozenImporter, PathFinder
    from importlib.util import module_from_spec, spec_from_file_location
    COPIES = dict(pair for entry in sys.path if entry.endswith("-packages") for pair in copies_in(entry))
    redirect()
    run_hidden_sitecustomize()
`;
