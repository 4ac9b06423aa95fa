// Hands worktrees to the provisioner as its port describes, on a scratch project.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Git } from "../../src/git/git.ts";
import { Objects } from "../../src/git/objects.ts";
import { runProcess } from "../../src/process/run.ts";
import { createProvisioner } from "../../src/worktree/setup/index.ts";
import { test as projectTest } from "../support/project.ts";

export const NPM_LOCK = "npm install --package-lock-only --ignore-scripts --offline --no-audit";

class Sites {
  /** The installs that were announced. */
  installs = [];
  #open = [];

  constructor(project) {
    this.project = project;
  }

  /** Starts as a new run would. Only the cache is carried over. */
  start(options = {}) {
    const { repo, dir, env } = this.project;
    const git = new Git(repo, env);
    const objects = new Objects(git);
    this.#open.push(objects);
    this.originals = path.join(dir, `originals-${this.#open.length}`);
    this.provisioner = createProvisioner({
      root: repo,
      gitDir: path.join(repo, ".git"),
      git,
      objects,
      cacheDir: path.join(dir, "cache"),
      originalsDir: this.originals,
      setup: null,
      setupInputs: [],
      copy: [],
      timeoutMs: 60_000,
      env,
      run: (spec) => runProcess({ ...spec, owner: "test" }),
      onInstall: (command) => this.installs.push(command),
      ...options,
    });
  }

  site() {
    return new Site(this, fs.mkdtempSync(path.join(this.project.dir, "site-")));
  }

  close() {
    for (const objects of this.#open) objects.close();
  }
}

class Site {
  role = "check";
  provided = [];
  #sites;

  constructor(sites, folder) {
    this.#sites = sites;
    this.path = path.join(folder, "tree");
    this.scratch = path.join(folder, "scratch");
    fs.mkdirSync(this.path);
    fs.mkdirSync(this.scratch);
  }

  /** Resets the worktree to `commit`, by default the project's latest, and has it set up. */
  async use(
    commit = this.#sites.project.git("rev-parse", "HEAD"),
    signal = new AbortController().signal,
  ) {
    const { repo, env } = this.#sites.project;
    const where = {
      GIT_DIR: `${repo}/.git`,
      GIT_WORK_TREE: this.path,
      GIT_INDEX_FILE: `${this.scratch}.index`,
    };
    const git = (...args) =>
      execFileSync("git", args, { cwd: this.path, env: { ...env, ...where }, stdio: "pipe" });
    git("read-tree", "--reset", "-u", commit);
    git("clean", "-ffdxq", ...this.provided.map((file) => `--exclude=/${file}`));
    this.provided = await this.#sites.provisioner.provide(this, commit, signal);
    return this.provided.toSorted();
  }

  sh(command) {
    const { env } = this.#sites.project;
    return execFileSync("sh", ["-c", command], {
      cwd: this.path,
      env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }
}

export const test = projectTest.extend({
  sites: async ({ project }, use) => {
    const sites = new Sites(project);
    await use(sites);
    sites.close();
  },
});

/** Runs a shell command in the user's checkout, or in `cwd`. */
export function sh(project, command, cwd = project.repo) {
  return execFileSync("sh", ["-ec", command], {
    cwd,
    env: project.env,
    encoding: "utf8",
    stdio: "pipe",
  }).trimEnd();
}

/** The same bytes each time, so that one lockfile serves several tests. */
const TARBALLS = new Map();

/** Writes vendor/NAME.tgz, an npm package whose export is `value`. */
export function tarball(project, name, value) {
  const file = `vendor/${name}.tgz`;
  const packed = TARBALLS.get(`${name} ${value}`);
  if (packed) return project.write({ [file]: packed });
  const folder = fs.mkdtempSync(path.join(project.dir, "pack-"));
  fs.mkdirSync(`${folder}/package`);
  fs.writeFileSync(`${folder}/package/package.json`, JSON.stringify({ name, version: "1.0.0" }));
  fs.writeFileSync(`${folder}/package/index.js`, `module.exports = ${JSON.stringify(value)};\n`);
  sh(project, `mkdir -p vendor; tar -czf ${file} -C '${folder}' package`);
  TARBALLS.set(`${name} ${value}`, fs.readFileSync(path.join(project.repo, file)));
}

/**
 * A workspace in which `app` prints the export of its sibling `lib`, and that of the installed
 * `dep`.
 */
export function workspace(project, { sibling = "*", lib = {} } = {}) {
  tarball(project, "dep", "dep");
  const json = JSON.stringify;
  const dependencies = { lib: sibling, dep: "file:../../vendor/dep.tgz" };
  project.write({
    ".gitignore": "node_modules/\ndist/\n.env\n.pnp.*\n.yarn/\n",
    "package.json": json({ name: "top", private: true, workspaces: ["packages/*"] }),
    "packages/app/package.json": json({ name: "app", version: "1.0.0", dependencies }),
    "packages/app/index.js": 'console.log(require("lib"), require("dep"));\n',
    "packages/lib/package.json": json({ name: "lib", version: "1.0.0", ...lib }),
    "packages/lib/index.js": 'module.exports = "one";\n',
  });
}
