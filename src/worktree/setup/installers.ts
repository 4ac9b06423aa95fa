// What each package manager is called with, and which files decide what it installs.

export interface Installer {
  program: string;
  ecosystem: "node" | "python";
  lockfiles: string[];
  /** Tells apart two installers that share a lockfile's name. */
  recognises?: RegExp;
  /**
   * The arguments for an install that obeys the lockfile, and shares no file with the installer's
   * own store.
   */
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** The project's own scripts that an install runs, in order. */
  lifecycle: string[];
  /** The install scripts that run for a workspace's members, if they differ from `lifecycle`. */
  memberLifecycle?: string[];
  /** Finds, in the lockfile, the folders that an install copies instead of linking to. */
  copiedFolders?: RegExp;
  /**
   * Whether an install may still work when copied to another folder. False if it always holds its
   * own path.
   */
  mayMove: boolean;
}

const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall"];
export const LIFECYCLE = [...INSTALL_SCRIPTS, "prepare"];

/**
 * The supported package managers. If a folder has two lockfiles, the earlier here wins, unless
 * `packageManager` says otherwise.
 */
export const INSTALLERS: Installer[] = [
  {
    program: "pnpm",
    ecosystem: "node",
    lockfiles: ["pnpm-lock.yaml"],
    args: ["install", "--frozen-lockfile"],
    env: {
      npm_config_package_import_method: "clone-or-copy",
      pnpm_config_package_import_method: "clone-or-copy",
    },
    lifecycle: LIFECYCLE,
    copiedFolders: /\{directory: '?([^,']+)'?, type: directory\}/g,
    mayMove: false,
  },
  {
    program: "yarn",
    ecosystem: "node",
    lockfiles: ["yarn.lock"],
    recognises: /^__metadata:/m,
    args: ["install", "--immutable"],
    lifecycle: INSTALL_SCRIPTS,
    mayMove: false,
  },
  {
    program: "yarn",
    ecosystem: "node",
    lockfiles: ["yarn.lock"],
    args: ["install", "--frozen-lockfile", "--non-interactive"],
    lifecycle: LIFECYCLE,
    memberLifecycle: INSTALL_SCRIPTS,
    mayMove: true,
  },
  {
    program: "bun",
    ecosystem: "node",
    lockfiles: ["bun.lock", "bun.lockb"],
    args: [
      "install",
      "--frozen-lockfile",
      ...(process.platform === "darwin" ? [] : ["--backend=copyfile"]),
    ],
    lifecycle: LIFECYCLE,
    mayMove: true,
  },
  {
    program: "npm",
    ecosystem: "node",
    lockfiles: ["npm-shrinkwrap.json", "package-lock.json"],
    args: ["ci"],
    env: { npm_config_audit: "false", npm_config_fund: "false" },
    lifecycle: LIFECYCLE,
    mayMove: true,
  },
  {
    program: "uv",
    ecosystem: "python",
    lockfiles: ["uv.lock"],
    args: ["sync", "--frozen", "--all-packages"],
    env: {
      UV_LINK_MODE: process.platform === "darwin" ? "clone" : "copy",
      UV_PROJECT_ENVIRONMENT: ".venv",
    },
    lifecycle: [],
    copiedFolders: /^source = \{ directory = "([^"]+)"/gm,
    mayMove: false,
  },
];

const TOOL_VERSIONS = [".tool-versions", "mise.toml", ".mise.toml"];

/** Globs of the files that an install depends on, in any folder. */
export const INPUTS = {
  node: [
    ...["package.json", "package.yaml", "package.json5", "binding.gyp", "*.tgz", "*.patch"],
    ...[
      "package-lock.json",
      "npm-shrinkwrap.json",
      ".npmrc",
      "bun.lock",
      "bun.lockb",
      "bunfig.toml",
    ],
    ...[
      "pnpm-lock.yaml",
      "pnpm-workspace.yaml",
      ".pnpmfile.*",
      "yarn.lock",
      ".yarnrc",
      ".yarnrc.yml",
      ".yarn/**",
    ],
    ...[".nvmrc", ".node-version", ...TOOL_VERSIONS],
  ],
  python: [
    "pyproject.toml",
    "uv.lock",
    "uv.toml",
    "setup.py",
    "setup.cfg",
    ".python-version",
    "*.whl",
    ...TOOL_VERSIONS,
  ],
  /**
   * Files of ecosystems that proctor has no installer for. They matter only to a `--setup` command.
   */
  other: [
    ...[
      "*requirements*.{txt,in}",
      "requirements/*.{txt,in}",
      "constraints*.txt",
      "Pipfile",
      "environment.y?(a)ml",
    ],
    ...[
      "*.lock",
      "*.lockfile",
      "*-lock.{json,yaml,yml}",
      "*.lock.json",
      "pylock*.toml",
      "pixi.toml",
      "deno.json?(c)",
    ],
    ...[
      "Cargo.toml",
      "rust-toolchain?(.toml)",
      "go.{mod,sum,work}",
      "Gemfile",
      "*.gemspec",
      ".ruby-version",
    ],
    ...[
      "composer.json",
      "mix.exs",
      "pubspec.yaml",
      "Package.{swift,resolved}",
      "Podfile",
      "stack.yaml",
      "*.cabal",
    ],
    ...[
      "pom.xml",
      "*.gradle?(.kts)",
      "gradle.properties",
      "*.versions.toml",
      "build.sbt",
      "deps.edn",
      "flake.nix",
    ],
    ...["*.{cs,fs,vb}proj", "Directory.*.props", "global.json", "conanfile.{txt,py}", "vcpkg.json"],
    ...["{GNUm,M,m}akefile", "{J,j}ustfile", "Taskfile.y?(a)ml"],
  ],
};

/**
 * Untracked paths that hold dependencies or an installer's own notes. Anything else was built from
 * the source.
 */
export const DEPENDENCIES =
  /(^|\/)(node_modules|\.venv|\.yarn|\.pnp\.[^/]+|\.husky|__pycache__|[^/]+\.egg-info)(\/|$)/;
