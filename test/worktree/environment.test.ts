// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { Git } from "../../src/git/git.ts";
import { Checkouts } from "../../src/worktree/environment/checkouts.ts";
import { Environments } from "../../src/worktree/environment/environments.ts";
import { need } from "../support/programs.ts";
import { inOrder, item, test } from "../support/project.ts";

/**
 * A second copy of the project, in a worktree's place, and a way to run commands there as proctor
 * would.
 */
async function worktreeOf(project) {
  const worktrees = path.join(project.dir, "worktrees");
  const site = {
    path: `${worktrees}/run/1/check-1/tree/repo`,
    scratch: `${worktrees}/run/1/check-1/setup`,
  };
  project.git("clone", "--quiet", ".", site.path);
  const environments = new Environments(
    await Checkouts.read(new Git(project.repo, project.env)),
    worktrees,
  );
  const env = async (more = {}) => (await environments.of(site, { ...project.env, ...more })).env;
  const sh = async (command, more = {}) =>
    execFileSync("/bin/sh", ["-c", command], {
      cwd: site.path,
      env: await env(more),
      encoding: "utf8",
    }).trim();
  return { tree: site.path, builds: `${site.scratch}/builds`, env, sh };
}

const inCheckout = (project, command) =>
  execFileSync("/bin/sh", ["-c", command], {
    cwd: project.repo,
    env: project.env,
    encoding: "utf8",
  }).trim();

test("variables that name tracked paths name the worktree's, and the user's tools stay in reach", async ({
  project,
}) => {
  project.create("", { "bin/tool": "", "src/a.txt": "", "go.work": "" });
  project.write({
    ".venv/pyvenv.cfg": "",
    ".venv/bin/x": "",
    "node_modules/.bin/x": "",
    "dev.db": "",
  });
  const { repo, dir } = project;
  fs.symlinkSync(repo, `${dir}/alias`);
  project.git("worktree", "add", "--quiet", "--detach", `${dir}/linked one`);
  const { tree, env } = await worktreeOf(project);
  const cases = [
    ["PYTHONPATH", `${repo}/src:/opt/x::lib`, `${tree}/src:/opt/x::lib`],
    ["PYTHONPATH", `${dir}/alias/src/`, `${tree}/src/`],
    ["PYTHONPATH", `${dir}/linked one/src`, `${tree}/src`],
    ["PYTHONPATH", `${repo}/new`, `${tree}/new:${repo}/new`],
    ["PATH", `${repo}/bin:${repo}/.venv/bin`, `${tree}/bin:${repo}/.venv/bin`],
    ["PATH", `${repo}/node_modules/.bin`, `${tree}/node_modules/.bin:${repo}/node_modules/.bin`],
    ["PROJECT_ROOT", repo, tree],
    ["GOWORK", `${repo}/go.work`, `${tree}/go.work`],
    ["GOFLAGS", `-v -modfile=${repo}/go.work -x`, `-v -modfile=${tree}/go.work -x`],
    ["CFLAGS", `-I${repo}/src -I"${dir}/linked one/bin"`, `-I${tree}/src -I"${tree}/bin"`],
    [
      "NODE_OPTIONS",
      `--import file://${repo}/src/a.txt --x`,
      `--import file://${tree}/src/a.txt --x`,
    ],
    ["SCHEMA", `file://${repo}/src/a.txt`, `file://${tree}/src/a.txt`],
    ["UV_PROJECT_ENVIRONMENT", `${repo}/.venv`, ".venv"],
    ["VIRTUAL_ENV", `${repo}/.venv`],
    ["DATABASE_URL", `sqlite:///${repo}/dev.db`],
    ["SITE", `https://example.com${repo}/src`],
    ["NEIGHBOUR", `${repo}-other/src`],
    ["CODEX_HOME", `${repo}/src`],
  ];
  for (const [name, value, expected = value] of cases)
    expect((await env({ [name]: value }))[name]).toBe(expected);
});

test("a linked package and its program are the worktree's, even once the program is deleted", async ({
  project,
}) => {
  project.create("", {
    "package.json": '{"name":"@shop/till","version":"1.0.0","bin":{"till":"cli.js"}}',
    "index.js": "module.exports = 20;",
    "cli.js": '#!/usr/bin/env node\nconsole.log(require("./index.js"));',
  });
  const prefix = `${project.dir}/global`;
  inCheckout(project, `npm_config_prefix=${prefix} npm link --offline --no-audit`);
  const { sh } = await worktreeOf(project);
  const env = {
    PATH: `${prefix}/bin:${project.env.PATH}`,
    NODE_PATH: `${prefix}/lib/node_modules`,
  };
  await sh("echo 'module.exports = 21;' > index.js; chmod +x cli.js");
  expect(await sh(`till; node -p 'require("@shop/till")'`, env)).toBe("21\n21");
  expect(await sh("rm cli.js; till 2>/dev/null || echo gone", env)).toBe("gone");
});

test("a build folder that would be shared is the worktree's own, wherever it is set", async ({
  project,
}) => {
  project.create("", { "crate/.cargo/config.toml": "" });
  const { tree, builds, env } = await worktreeOf(project);
  const cargo = async (more = {}) =>
    Object.entries(await env(more)).filter(([name]) => /^CARGO_.*DIR/.test(name));
  expect(await cargo({ CARGO_TARGET_DIR: "/shared" })).toEqual([
    ["CARGO_TARGET_DIR", `${builds}/target`],
  ]);
  expect(await cargo({ CARGO_TARGET_DIR: "out" })).toEqual([["CARGO_TARGET_DIR", "out"]]);
  const target = [["CARGO_BUILD_TARGET_DIR", `${builds}/target`]];
  const cases = [
    [project.env.HOME, '[build]\ntarget-dir = "builds"', target],
    [project.dir, 'include = ["more.toml"]', target],
    [`${tree}/crate`, 'build.target-dir = "/shared"', target],
    [tree, 'build.target-dir = "out"', []],
    [
      tree,
      'build.build-dir = "{cargo-cache-home}/b"',
      [["CARGO_BUILD_BUILD_DIR", `${builds}/cargo-build`]],
    ],
    [tree, "not toml", []],
  ];
  for (const [folder, text, expected] of cases) {
    fs.mkdirSync(`${folder}/.cargo`, { recursive: true });
    fs.writeFileSync(`${folder}/.cargo/config.toml`, text);
    fs.writeFileSync(`${folder}/.cargo/more.toml`, 'build.target-dir = "/shared"');
    expect(await cargo(), text).toEqual(expected);
    fs.rmSync(`${folder}/.cargo`, { recursive: true });
  }
});

const PACKAGE = {
  ".gitignore": ".venv/\n__pycache__/\n*.egg-info/\nbuild/\n_version.py\n",
  "src/till/__init__.py": "RATE = 20\n",
  "src/till/old.py": "",
};
const PYPROJECT = `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "till"
version = "1"
`;

/**
 * Makes and activates a virtual environment that can use pip, setuptools and pytest from the one
 * that holds pytest.
 */
function activate(context, project, folder) {
  const python = path.join(path.dirname(fs.realpathSync(need(context, "pytest"))), "python");
  inCheckout(project, `${python} -m venv --without-pip --system-site-packages ${folder}`);
  Object.assign(project.env, { VIRTUAL_ENV: folder, PATH: `${folder}/bin:${project.env.PATH}` });
  project.env.BASE_PYTHON = python; // A sandbox shows only those parts of /tmp that are named.
  return inCheckout(project, `echo ${folder}/lib/python3.??/site-packages`);
}

const PIP =
  "python -m pip install --quiet --no-build-isolation --no-index --disable-pip-version-check -e .";
const BY_FINDER = '[tool.setuptools]\npackages = ["till"]\npackage-dir = { till = "src/till" }\n';
/** How `editables`, which hatch and pdm use, redirects an import. */
const REDIRECTOR = `import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, "REPO/src/till/__init__.py") if name == "till" else None
sys.meta_path.append(Finder)`;

for (const [form, install] of Object.entries({
  "a .pth file": 'echo "$PWD/src" > $SITE/till.pth',
  "a link, as from flit": 'ln -s "$PWD/src/till" $SITE/till',
  "a redirecting finder": `echo '${REDIRECTOR}' | sed "s|REPO|$PWD|" > $SITE/_till.py; echo 'import _till' > $SITE/till.pth`,
  "setuptools' finder": `echo '${BY_FINDER}' >> pyproject.toml; ${PIP}; ls $SITE/__editable__*finder.py`,
  "a plain copy": PIP.replace("-e .", "."),
  "setuptools' tree of links": `${PIP} --config-settings editable_mode=strict`,
})) {
  const tags = install.includes("pip install") ? "slow" : [];
  test(`an install by ${form} leads to the worktree alone`, { tags }, async ({ project, skip }) => {
    project.create("", { ...PACKAGE, "pyproject.toml": PYPROJECT });
    const site = activate({ skip }, project, `${project.dir}/venv`);
    inCheckout(project, `set -e; SITE=${site}; ${install}`);
    project.write({ "src/till/_version.py": "V = 7\n" });
    const { sh } = await worktreeOf(project);
    await sh("echo 'RATE = 21' > src/till/__init__.py; rm src/till/old.py; touch src/till/new.py");
    const probe = `import till.new, till._version, importlib.util as u; print(till.RATE, u.find_spec("till.old"))`;
    const nested = `import subprocess, sys; subprocess.run([sys.executable, "-c", sys.argv[1]], cwd="/")`;
    expect(await sh(`PYTHONPATH=tests python -c '${nested}' '${probe}'`)).toBe("21 None");
    expect(await sh("rm -r src; python -c 'from till import RATE' 2>/dev/null || echo gone")).toBe(
      "gone",
    );
  });
}

test("an egg-link keeps its metadata, and another sitecustomize still runs", async ({
  project,
  skip,
}) => {
  project.create("", PACKAGE);
  const site = activate({ skip }, project, `${project.repo}/.venv`);
  project.write({ "src/till.egg-info/PKG-INFO": "Name: till\nVersion: 3\n" });
  fs.writeFileSync(`${site}/easy-install.pth`, `${project.repo}/src\n`);
  fs.writeFileSync(`${site}/sitecustomize.py`, "print('theirs')");
  const { sh, tree } = await worktreeOf(project);
  const probe = `import till, importlib.metadata as m; print(till.__file__, m.version("till"))`;
  expect(await sh(`python -c '${probe}'`)).toBe(`theirs\n${tree}/src/till/__init__.py 3`);
  expect(await sh("rm -r src; python -c 'from till import RATE' 2>/dev/null || echo gone")).toBe(
    "theirs\ngone",
  );
});

test("bytecode under a prefix is not taken for a file of the same size and time", async ({
  project,
  skip,
}) => {
  project.create("", { "rate.py": "" });
  activate({ skip }, project, `${project.dir}/venv`);
  const { sh } = await worktreeOf(project);
  for (const rate of [20, 21]) {
    const script = `echo 'print(${rate})' > rate.py; touch -t 202001010000 rate.py; python -c 'import rate'`;
    expect(await sh(script, { PYTHONPYCACHEPREFIX: `${project.dir}/bytecode` })).toBe(String(rate));
  }
  expect(fs.existsSync(`${project.dir}/bytecode`)).toBe(false);
});

test("a write to the user's environment by its full path misleads no check, and is reported", async ({
  project,
  skip,
}) => {
  const check = `accept: python -c 'import os, till; assert till.__file__.startswith(os.getcwd())'`;
  project.create(inOrder(item("a", check)), PACKAGE);
  const site = activate({ skip }, project, `${project.dir}/venv`);
  project.agent(`touch a.txt; echo "$PWD/src" > ${site}/till.pth`);
  const { warnings } = (await project.run("--attempts", "1")).exits(0).json;
  expect(warnings).toEqual([expect.stringContaining("now imports from a worktree")]);
});

test("what an agent or set-up installs goes into the worktree's own environment", {
  tags: "slow",
}, async ({ project, skip }) => {
  const check =
    "accept: test -f a.txt && python -c 'import from_setup, theirs' && ! python -c 'import from_agent'";
  project.create(inOrder(item("a", check)), { ...PACKAGE, "pyproject.toml": PYPROJECT });
  const venv = `${project.dir}/venv`;
  const site = activate({ skip }, project, venv);
  inCheckout(project, PIP);
  fs.writeFileSync(`${site}/theirs.py`, "");
  const pip = `#!${venv}/bin/python\nfrom pip._internal.cli.main import main\nraise SystemExit(main())\n`;
  fs.writeFileSync(`${venv}/bin/pip`, pip, { mode: 0o755 });
  project.link(need({ skip }, "uv"));
  const contents = () =>
    inCheckout(project, `find ${venv} -type f ! -name '*.pyc' -exec cksum {} +`);
  const before = contents();
  const add = (name) => `touch "$(echo "$VIRTUAL_ENV"/lib/python3.??/site-packages)/${name}.py"`;
  project.agent(`set -e; ${PIP.replace("python -m ", "")}; ls "$VIRTUAL_ENV"/lib/*/*/till-1.dist-info
    uv pip install --offline --no-build-isolation --reinstall -e .; ${add("from_agent")}; touch a.txt`);

  const run = (await project.run("--attempts", "1", "--setup", add("from_setup"))).exits(0);

  expect(run.json.warnings).toEqual([]);
  expect(contents()).toBe(before);
});

test("a conda environment's packages are seen, and installs go elsewhere", async ({
  project,
  skip,
}) => {
  project.create("", PACKAGE);
  const conda = path.dirname(path.dirname(fs.realpathSync(need({ skip }, "pytest"))));
  if (!fs.existsSync(`${conda}/conda-meta`)) skip("pytest does not come from conda");
  const { sh, tree } = await worktreeOf(project);
  const probe = `import pytest, sysconfig; print(sysconfig.get_path("purelib"))`;
  const active = { CONDA_PREFIX: conda, PATH: `${conda}/bin:${project.env.PATH}` };
  expect(await sh(`python -c '${probe}'`, active)).toContain(
    path.resolve(tree, "../../setup/venv"),
  );
});

test("a global npm install or link goes into the worktree's own folder", async ({ project }) => {
  const manifest = JSON.stringify({ name: "till", version: "1.0.0", bin: { till: "till.sh" } });
  project.create("", { "package.json": manifest, "till.sh": "#!/bin/sh\necho linked\n" });
  const prefix = `${project.dir}/global`;
  fs.mkdirSync(`${prefix}/lib`, { recursive: true });
  Object.assign(project.env, {
    npm_config_prefix: prefix,
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_loglevel: "silent",
  });
  const { sh } = await worktreeOf(project);
  for (const install of ["link", "install -g ."])
    expect(await sh(`npm ${install} >&2 && till && npm uninstall --global till >&2`)).toBe(
      "linked",
    );
  expect(fs.readdirSync(prefix, { recursive: true })).toEqual(["lib"]);
  expect(await sh("npm prefix -g")).toBe(prefix);
});

for (const flags of [[], ["--sandbox"]]) {
  test(`under pip install -e, a good step lands and a broken one is refused ${flags}`, {
    tags: "slow",
  }, async ({ project, skip }) => {
    if (flags.length > 0 && process.platform === "linux") project.link(need({ skip }, "bwrap"));
    const good = item("good", "accept: python -c 'from till import tip'");
    project.create(inOrder(good, item("broken")), {
      ...PACKAGE,
      "pyproject.toml": PYPROJECT,
      "tests/test_rate.py": "import till\n\ndef test_rate():\n    assert till.RATE == 20\n",
    });
    activate({ skip }, project, `${project.repo}/.venv`);
    inCheckout(project, PIP);
    project.agent(`case $STEP in
      good) touch src/till/tip.py; python -c 'import till.tip' || exit 1;;
      *) echo 'this is not python' > src/till/__init__.py;;
    esac`);
    const run = (
      await project.run("--check", "python -m pytest", "--attempts", "1", ...flags)
    ).exits(1);
    expect(run.states).toEqual(["completed", "failed"]);
    expect(project.onBranch("src/till/__init__.py")).toBe("RATE = 20");
    expect(project.git("status", "--porcelain")).toBe("");
  });
}
