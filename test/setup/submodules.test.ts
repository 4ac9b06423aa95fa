import { describe, expect } from "vitest";
import { holdGit } from "../recovery/support.ts";
import { need } from "../support/programs.ts";
import { sh, test } from "./sites.ts";

/** The project holds libs/outer, which holds inner. Their origins lie beside it. */
function create(project) {
  const local = "git -c protocol.file.allow=always submodule --quiet";
  const origin = (name) =>
    `git init -q ../${name}; cd ../${name}; echo ${name} > file; git add .; git commit -qm one`;
  project.create("");
  sh(project, origin("inner"));
  sh(project, `${origin("outer")}; ${local} add ../inner inner; git commit -qm two`);
  sh(project, `${local} add --name named ../outer libs/outer; ${local} update --init --recursive`);
  return project.commit({});
}
const BOTH = "cat libs/outer/file libs/outer/inner/file";

describe("submodules", () => {
  test("come from the user's clones, which stay as they were", async ({ project, sites }) => {
    create(project);
    sh(project, "rm -rf ../outer ../inner; echo uncommitted > libs/outer/file");
    const state = "find .git libs -type f -exec cksum {} + | sort";
    const before = sh(project, state);
    sites.start();
    const site = sites.site();
    expect(await site.use()).toEqual([]);
    expect(site.sh(BOTH)).toBe("outer\ninner");
    site.sh(
      "cd libs/outer; echo a > file; echo b > inner/new; git commit -qam mine; git config a.b c",
    );
    await site.use();
    expect(site.sh(`${BOTH}; cd libs/outer; git status --short; git log -1 --format=%s`)).toBe(
      "outer\ninner\ntwo",
    );
    expect(sh(project, state)).toBe(before);
  });

  test("follow the commit, also to one that the user has not fetched", { tags: "slow" }, async ({
    project,
    sites,
  }) => {
    const first = create(project);
    const moved = sh(
      project,
      "cd ../outer; echo moved > file; git commit -qam three; git rev-parse HEAD",
    );
    sh(project, `git update-index --cacheinfo 160000,${moved},libs/outer; git commit -qm bump`);
    sites.start();
    const site = sites.site();
    await site.use();
    expect(site.sh(BOTH)).toBe("moved\ninner");
    await site.use(first);
    expect(site.sh(BOTH)).toBe("outer\ninner");
    await site.use(project.base);
    expect(site.sh("ls")).toBe("plan.md");
  });

  test("are there for set-up, which may build in them but not change them", async ({
    project,
    sites,
  }) => {
    create(project);
    sites.start({ setup: "cd libs/outer; cp file built; echo changed > file" });
    const site = sites.site();
    await site.use();
    site.sh("rm libs/outer/built");
    await site.use();
    expect(site.sh("cat libs/outer/built libs/outer/file")).toBe("outer\nouter");
  });

  test("one that cannot be had is named, with what to type, within the time for set-up", {
    tags: "slow",
  }, async ({ project, sites }) => {
    create(project);
    sh(project, "git submodule --quiet deinit --force --all; rm -rf .git/modules ../outer");
    sites.start();
    await expect(sites.site().use()).rejects.toThrow(
      /libs\/outer .*`git submodule update --init --recursive`/,
    );

    holdGit(project, " fetch ");
    sites.start({ timeoutMs: 1000 });
    await expect(sites.site().use()).rejects.toHaveProperty(
      "explanation",
      expect.stringContaining("not finish in time"),
    );
  });
});

describe("Git LFS", { tags: "slow" }, () => {
  function create(project, skip) {
    project.link(need({ skip }, "git-lfs"));
    project.create("");
    sh(project, "git lfs install --local --skip-repo; git lfs track '*.bin'");
    project.commit({ "data/big.bin": "content" });
    project.commit({ "sample.txt": `${project.git("show", "HEAD:data/big.bin")}\n` });
  }

  test("content is accepted, and so is a pointer that is only a sample", async ({
    project,
    sites,
    skip,
  }) => {
    create(project, skip);
    sites.start();
    const site = sites.site();
    await site.use();
    expect(site.sh("cat data/big.bin")).toBe("content");
  });

  test.for([
    [
      "git lfs uninstall --local",
      {},
      /data\/big\.bin is kept in Git LFS, which is not set up .*`git lfs install`/,
    ],
    ["git lfs uninstall --local", { PATH: "" }, /git-lfs is not on the PATH/],
    [
      "rm -r .git/lfs/objects; git config lfs.fetchexclude '*.bin'",
      {},
      /the content is missing; run `git lfs pull`/,
    ],
  ])("a pointer is refused after %s", async ([change, env, message], { project, sites, skip }) => {
    project.env.GIT_CONFIG_NOSYSTEM = "1";
    create(project, skip);
    sh(project, change);
    sites.start({ env: { ...project.env, ...env } });
    await expect(sites.site().use()).rejects.toThrow(message);
  });
});
