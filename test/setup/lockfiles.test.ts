import { ChildProcess } from "node:child_process";
import fs from "node:fs";
import { describe, expect, vi } from "vitest";
import { need } from "../support/programs.ts";
import { NPM_LOCK, sh, tarball, test, workspace } from "./sites.ts";

const BUILT = { main: "dist/index.js", scripts: { postinstall: "mkdir -p dist && cp *.js dist" } };

const INSTALLERS = [
  { name: "npm", lock: NPM_LOCK, shown: "npm ci" },
  {
    name: "pnpm",
    lock: "pnpm install --lockfile-only",
    sibling: "workspace:*",
    shown: "pnpm install",
  },
  {
    name: "yarn-classic",
    as: "yarn",
    lock: "yarn install --offline",
    shown: "yarn install --frozen-lockfile",
  },
  {
    name: "yarn-berry",
    as: "yarn",
    lock: "touch yarn.lock; yarn install",
    node: "yarn node",
    shown: "yarn install --immutable",
  },
  { name: "bun", lock: "bun install", sibling: "workspace:*", shown: "bun install" },
];

test.for(INSTALLERS)(
  "$name installs a workspace once, and its packages are built from each commit",
  { tags: "slow" },
  async ({ name, as, lock, sibling, node = "node", shown }, { project, sites, skip }) => {
    if (name !== "npm") project.link(need({ skip }, name), as);
    Object.assign(project.env, { YARN_ENABLE_TELEMETRY: "0", YARN_ENABLE_NETWORK: "0" });
    workspace(project, { sibling, lib: BUILT });
    project.write({ "pnpm-workspace.yaml": "packages:\n  - 'packages/*' # all\n" });
    sh(project, lock);
    project.create("");
    sites.start();
    const site = sites.site();
    const app = `cd packages/app && ${node} index.js`;
    await site.use();
    expect(site.sh(app)).toBe("one dep");
    await site.use(project.commit({ "packages/lib/index.js": 'module.exports = "two";' }));
    expect(site.sh(app)).toBe("two dep");
    expect(site.sh("find . -type f -links +1")).toBe("");
    expect(sites.installs).toEqual([expect.stringContaining(shown)]);
  },
);

describe("an npm install", { tags: "slow" }, () => {
  const locks = {};
  function create(project, options) {
    workspace(project, options);
    // npm is asked once for each kind of workspace.
    const kind = Object.keys(options?.lib.scripts ?? {}).join();
    locks[kind] ??= sh(project, `${NPM_LOCK} --silent; cat package-lock.json`);
    project.create("", { "package-lock.json": locks[kind] });
  }
  const APP = "node packages/app";

  test("is made once for all worktrees and later runs, whatever is done to its copies", async ({
    project,
    sites,
  }) => {
    create(project);
    sites.start();
    const three = [sites.site(), sites.site(), sites.site()];
    await Promise.all(three.map((site) => site.use()));
    three[0].sh("echo 'throw 1' | tee node_modules/dep/index.js > packages/lib/index.js");
    expect(three[1].sh(APP)).toBe("one dep");
    await three[0].use();
    expect(three[0].sh(APP)).toBe("one dep");

    sites.start();
    const later = sites.site();
    expect(await later.use()).toEqual(["node_modules"]);
    expect(later.sh(APP)).toBe("one dep");
    expect(sites.installs).toEqual(["npm ci"]);

    fs.rmSync(`${project.dir}/cache`, { recursive: true });
    later.sh("rm node_modules/dep/index.js");
    await later.use();
    expect(later.sh(APP)).toBe("one dep");
  });

  test("pushes the least recently used out of the cache, then starts no process while nothing changes", async ({
    project,
    sites,
  }) => {
    create(project);
    const cache = `${project.dir}/cache/installs`;
    for (let age = 1; age <= 9; age++) {
      fs.mkdirSync(`${cache}/old-${age}`, { recursive: true });
      fs.utimesSync(`${cache}/old-${age}`, 100 - age, 100 - age);
    }
    sites.start();
    const site = sites.site();
    await site.use();
    expect(
      fs
        .readdirSync(cache)
        .join("")
        .match(/(?<=old-)\d/g)
        .join(""),
    ).toBe("1234567");

    const next = project.commit({ "packages/lib/index.js": "" });
    const spawned = vi.spyOn(ChildProcess.prototype, "spawn");
    expect(await site.use(next)).toEqual(["node_modules"]);
    expect(spawned).not.toHaveBeenCalled();
    spawned.mockRestore();
  });

  test("never goes through a committed link, and is gone once the lockfile is", async ({
    project,
    sites,
  }) => {
    create(project);
    sites.start();
    const site = sites.site();
    await site.use();
    project.raise("mine");
    sh(project, "ln -s $NOTES node_modules");
    await expect(site.use(project.commit({}))).rejects.toThrow("node_modules is a committed link");
    expect(fs.readdirSync(project.notes)).toEqual(["mine"]);

    await site.use(project.base);
    sh(project, "rm node_modules package-lock.json");
    expect(await site.use(project.commit({}))).toEqual([]);
    expect(site.sh("ls")).not.toContain("node_modules");
  });

  test("is not copied if it names its own folder", async ({ project, sites }) => {
    create(project, {
      lib: {
        scripts: { postinstall: "test -e ../../node_modules/at || pwd > ../../node_modules/at" },
      },
    });
    sites.start();
    const site = sites.site();
    await site.use();
    expect(site.sh("cat node_modules/at")).toBe(`${site.path}/packages/lib`);
  });

  test("keeps nothing that was built from a file that has gone", async ({ project, sites }) => {
    create(project, { lib: BUILT });
    sites.start();
    const site = sites.site();
    await site.use(project.commit({ "packages/lib/extra.js": "" }));
    expect(site.sh("ls packages/lib/dist")).toBe("extra.js\nindex.js");
    await site.use(project.base);
    expect(site.sh("ls packages/lib/dist")).toBe("index.js");
    site.sh("echo 'throw 1' > packages/lib/dist/index.js");
    await site.use(project.base);
    expect(site.sh(APP)).toBe("one dep");
  });

  test("under --setup is made again for each commit if it builds from the source", async ({
    project,
    sites,
  }) => {
    workspace(project, { lib: BUILT });
    project.create("");
    sites.start({ setup: "npm install --offline --no-audit" });
    const site = sites.site();
    await site.use();
    await site.use(project.commit({ "packages/lib/index.js": 'module.exports = "two";' }));
    expect(site.sh(APP)).toBe("two dep");
  });
});

test("uv makes an environment in each worktree, beside npm's install", { tags: "slow" }, async ({
  project,
  sites,
  skip,
}) => {
  project.link(need({ skip }, "uv"));
  need({ skip }, "/usr/bin/python3");
  project.env.UV_OFFLINE = "1";
  const info = "dep-1.0.dist-info";
  project.write({
    "wheel/dep.py": "VALUE = 'dep'\n",
    [`wheel/${info}/METADATA`]: "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
    [`wheel/${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`wheel/${info}/RECORD`]: "",
    "api/pyproject.toml": `[project]\nname = "api"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["dep"]
      [tool.uv.sources]\ndep = { path = "dep-1.0-py3-none-any.whl" }\n`,
    "package.json": JSON.stringify({ dependencies: { dep: "file:vendor/dep.tgz" } }),
    ".gitignore": "wheel/\n",
  });
  tarball(project, "dep", "dep");
  sh(
    project,
    `${NPM_LOCK}; cd wheel; python3 -m zipfile -c ../api/dep-1.0-py3-none-any.whl *; cd ../api; uv lock`,
  );
  project.create("");
  sites.start();
  for (const site of [sites.site(), sites.site()]) {
    expect(await site.use()).toEqual(["api/.venv", "node_modules"]);
    await site.use(project.commit({ "api/main.py": `# ${site.path}` }));
    expect(
      site.sh(". api/.venv/bin/activate; python -c 'import dep; print(dep.__file__)'"),
    ).toContain(site.path);
  }
  const uv = "uv sync --frozen --all-packages (in api)";
  expect(sites.installs).toEqual(["npm ci", uv, uv]);
});

describe("the choice of installs", () => {
  const at = (folder, lockfile, manifest = {}) => ({
    [`${folder}/package.json`]: JSON.stringify(manifest),
    [`${folder}/${lockfile}`]: "",
  });

  test.for([
    ["no lockfile", { "package.json": "{}" }, []],
    ["a fixture's lockfile", at("test/app", "yarn.lock"), []],
    [
      "a second project",
      { ...at(".", "package-lock.json"), ...at("web", "bun.lock") },
      [/^npm/, /^bun .*\(in web\)$/],
    ],
    [
      "a workspace member's own lockfile",
      {
        ...at(".", "package-lock.json", { workspaces: ["./web/"] }),
        ...at("web", "package-lock.json"),
      },
      [/^npm ci$/],
    ],
    [
      "a pnpm workspace saved on Windows",
      {
        ...at(".", "pnpm-lock.yaml"),
        ...at("web", "yarn.lock"),
        "pnpm-workspace.yaml": '\ufeffpackages:\r\n- "web"\r\n',
      },
      [/^pnpm/],
    ],
    [
      "two lockfiles and a packageManager",
      {
        "yarn.lock": "",
        "package-lock.json": "",
        "package.json": '\ufeff{"packageManager": "npm@10.0.0"}',
      },
      [/^npm/],
    ],
    ["a broken manifest", { "package-lock.json": "", "package.json": "{" }, [/^npm/]],
  ])("with %s", async ([, files, expected], { project, sites }) => {
    project.create("", files);
    sites.start();
    expect(await sites.provisioner.describe(project.base)).toEqual(
      expected.map((text) => expect.stringMatching(text)),
    );
  });

  test("names an installer that is missing", async ({ project, sites }) => {
    project.create("", at(".", "pnpm-lock.yaml"));
    sites.start({ env: { PATH: project.bin } });
    await expect(sites.site().use()).rejects.toThrow(
      /needs pnpm, which is not on the PATH; install it, or pass --setup/,
    );
  });
});
