// The table of by-products: what tools leave in a worktree, and nobody means to commit. A name that
// source could also have is never enough. The folder must hold something that only the tool writes.
import { readFileSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { lstatIfExists } from "./setup/files.ts";

/** A file or folder of a worktree. */
export interface Found {
  /** From the worktree's root. A folder's path ends with a slash. */
  path: string;
  /** Its full path on disk. */
  location: string;
  /** The names in a folder. Empty for a file. */
  names: ReadonlySet<string>;
}

export interface ByProduct {
  /** What people and agents are told that it is. */
  what: string;
  /** The paths that the rule is about. Without it, any folder. */
  path?: RegExp;
  /** What must also be true. Without it, the path is enough. */
  evidence?(found: Found): boolean;
}

const DEPENDENCIES = "installed dependencies";
const CACHE = "a cache";
const VIRTUAL_ENVIRONMENT = "a virtual environment";
const AGENT_STATE = "an agent's own state";
const CLONE = "a clone of another repository";

const MAX_EVIDENCE_BYTES = 2 ** 20;
/** The first line of a cache directory tag, from https://bford.info/cachedir/. */
const CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55";
const FIXTURE = /(^|\/)_*(fixtures?|testdata|test[-_]data|mocks)_*\//;

/** Matches a path that ends with one of `names`, which are regular expressions. */
const named = (...names: string[]) => new RegExp(`(^|/)(${names.join("|")})$`);

const holds =
  (name: RegExp) =>
  ({ names }: Found) =>
    [...names].some((each) => name.test(each));

const has = ({ location }: Found, file: string) =>
  lstatIfExists(path.join(location, file)) !== undefined;

const BY_PRODUCTS: ByProduct[] = [
  {
    what: "a nested worktree",
    evidence: (found) => /^gitdir: .*\/worktrees\/[^/]+$/m.test(textIn(found, ".git")),
  },
  { what: CLONE, evidence: isClone },

  { what: DEPENDENCIES, path: named("node_modules/"), evidence: isNodeModules },
  {
    what: "a link to installed dependencies",
    path: named("node_modules", "\\.?venv"),
    evidence: ({ location }) => lstatIfExists(location)?.isSymbolicLink() === true,
  },
  {
    what: VIRTUAL_ENVIRONMENT,
    evidence: (found) =>
      (found.names.has("pyvenv.cfg") && holds(/^(bin|lib|Lib|Scripts)$/)(found)) ||
      (found.names.has("conda-meta") && has(found, "conda-meta/history")),
  },
  {
    // `python -m venv .` makes these beside the project's own files.
    what: VIRTUAL_ENVIRONMENT,
    path: named("pyvenv\\.cfg", "bin/", "lib/python[\\d.]+t?/", "lib64"),
    evidence: ({ location }) => {
      const root = location.replace(/(lib\/python[^/]+|[^/]+)\/?$/, "");
      return ["pyvenv.cfg", "bin/python"].every((file) => lstatIfExists(root + file));
    },
  },
  {
    what: DEPENDENCIES,
    path: named("site-packages/"),
    evidence: holds(/\.(dist|egg)-info$/),
  },
  {
    what: DEPENDENCIES,
    path: named("vendor/"),
    evidence: (found) => has(found, "composer/installed.json"),
  },
  {
    what: DEPENDENCIES,
    path: named("vendor/bundle/"),
    evidence: holds(/^j?ruby$/),
  },
  { what: DEPENDENCIES, path: named("Pods/"), evidence: holds(/^Manifest\.lock$/) },
  {
    what: DEPENDENCIES,
    path: named(
      "bower_components/",
      "__pypackages__/",
      "\\.pnpm-store/",
      "\\.yarn/(unplugged/|install-state\\.gz)",
      "\\.(terraform|dart_tool|eggs|tox|nox)/",
    ),
  },

  { what: CACHE, evidence: (found) => textIn(found, "CACHEDIR.TAG").startsWith(CACHE_TAG) },
  {
    what: CACHE,
    path: named("__pycache__/"),
    evidence: ({ names }) => ![...names].some((name) => name.endsWith(".py")),
  },
  { what: CACHE, path: named("[^/]+\\.egg-info/"), evidence: holds(/^(PKG-INFO|SOURCES\.txt)$/) },
  { what: CACHE, path: named("\\.npm/"), evidence: holds(/^_(cacache|logs)$/) },
  {
    what: CACHE,
    path: named(
      "\\.(pytest|mypy|ruff)_cache/",
      "\\.(parcel|sass|zig)-cache/",
      "\\.cache/(pip|uv|go-build|yarn|pnpm|node|ms-playwright|pre-commit)/",
      "\\.(next|nuxt|turbo|gradle|svelte-kit|hypothesis|nyc_output|vite|ipynb_checkpoints)/",
      "\\.(DS_Store|coverage|eslintcache|stylelintcache|phpunit\\.result\\.cache)",
      "[^/]+\\.tsbuildinfo",
    ),
  },

  // Shared settings, commands, skills and instructions lie beside these, and are work.
  {
    what: AGENT_STATE,
    path: named(
      "\\.claude/(todos|projects|statsig|shell-snapshots|session-env|sessions|file-history|debug|ide|worktrees)/",
      "\\.claude/(scheduled_tasks\\.json|settings\\.local\\.json|\\.credentials\\.json)",
      "\\.claude\\.json(\\.backup)?",
      "\\.codex/((archived_)?sessions/|log/|\\.?tmp/|shell_snapshots/|auth\\.json)",
      "\\.gemini/(tmp/|history/|oauth_creds\\.json|installation_id)",
      "\\.(claude|codex|gemini|opencode|cursor)/([^/]+\\.(lock|pid|log|sqlite(-wal|-shm)?)|history\\.jsonl)",
      "\\.aider\\.(chat\\.history\\.md|(input|llm)\\.history|tags\\.cache\\.v\\d+/)",
      "\\.serena/cache/",
      "\\.playwright-mcp/",
    ),
  },
];

/** The rule by which `found` is a by-product, if it is one. */
export function byProductOf(found: Found): ByProduct | undefined {
  return BY_PRODUCTS.find(
    ({ path, evidence }) =>
      (path ? path.test(found.path) : found.path.endsWith("/")) && (evidence?.(found) ?? true),
  );
}

/** Whether a path, or one of its folders, has the name of a by-product. */
export function hasByProductName(file: string): boolean {
  return withFolders(file).some((each) => BY_PRODUCTS.some(({ path }) => path?.test(each)));
}

/** Whether a folder tells git to ignore all of it, as pytest's cache and uv's environments do. */
export function ignoresItself(found: Found): boolean {
  const patterns = textIn(found, ".gitignore");
  return /^\*\r?$/m.test(patterns) && !/^!/m.test(patterns);
}

/** `withFolders("a/b/c")` is `["a/", "a/b/", "a/b/c"]`. */
export function withFolders(file: string): string[] {
  return [...file.matchAll(/[^/]+\/?/g)].map(({ index, 0: name }) =>
    file.slice(0, index + name.length),
  );
}

/** Tests of a module resolver have a hand-made `node_modules`, which no installer has marked. */
function isNodeModules(found: Found): boolean {
  if (holds(/^\.(package-lock\.json|modules\.yaml|yarn-.*|pnpm|bin|cache|vite)$/)(found))
    return true;
  if (FIXTURE.test(found.path)) return false;
  return (
    found.path === "node_modules/" ||
    has(found, "../package.json") ||
    [...found.names].some((name) => has(found, `${name}/package.json`))
  );
}

/** Whether a repository's history came from elsewhere. A project generator's never does. */
function isClone(found: Found): boolean {
  if (["HEAD", "objects", "refs"].every((name) => found.names.has(name)))
    return /^\[remote /m.test(textIn(found, "config"));
  if (!found.names.has(".git")) return false;
  return (
    /^[^\n\t]*\tclone: /.test(textIn(found, ".git/logs/HEAD")) ||
    textIn(found, ".git/FETCH_HEAD") !== "" ||
    textIn(found, ".git/packed-refs").includes(" refs/remotes/") ||
    ["refs/remotes", "shallow", "objects/info/alternates"].some((file) =>
      has(found, `.git/${file}`),
    )
  );
}

/** The text of a small file under a folder, or "". Opening a pipe would wait for ever. */
function textIn({ location, names }: Found, file: string): string {
  if (!names.has(file.split("/")[0] ?? "")) return "";
  const full = path.join(location, file);
  const stats = lstatIfExists(full);
  try {
    return stats?.isFile() && stats.size <= MAX_EVIDENCE_BYTES ? readFileSync(full, "utf8") : "";
  } catch (error) {
    logIgnored("reading a file to tell what made its folder", error);
    return "";
  }
}
