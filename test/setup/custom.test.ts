import fs from "node:fs";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { SetupError } from "../../src/worktree/provisioner.ts";
import { sh, test } from "./sites.ts";

const DEPS =
  "mkdir -p deps/sub && echo x > deps/lib && echo y > deps/sub/more && ln -s lib deps/link";
const LISTING =
  "find deps .env -exec ls -ld {} + | cut -c1-10 | sort; find deps | sort; cat deps/link deps/sub/more .env";

describe("--setup", () => {
  test("runs once a worktree, and again only when one of its inputs changes", async ({
    project,
    sites,
  }) => {
    project.create("", { "tools/get.sh": DEPS, "schema/a.txt": "1" });
    sites.start({ setup: "cd tools && cd .. && sh ./tools/get.sh", setupInputs: ["schema/"] });
    const site = sites.site();
    expect(await site.use()).toEqual(["deps"]);
    const runsAfter = async (files) => {
      await site.use(project.commit(files));
      return sites.installs.length;
    };
    expect(await runsAfter({ "src/a.js": "1", "tools/other.sh": "" })).toBe(1);
    expect(await runsAfter({ "tools/get.sh": `${DEPS}\n` })).toBe(2);
    expect(await runsAfter({ "schema/a.txt": "2" })).toBe(3);
    expect(await runsAfter({ "crates/a/Cargo.toml": "" })).toBe(4);
  });

  test("whatever is done to the provided paths is undone without running it again", {
    tags: "slow",
  }, async ({ project, sites }) => {
    project.create("", { ".gitignore": ".env\n" });
    project.write({ ".env": "KEY=1" });
    sites.start({ setup: DEPS, copy: [".env"] });
    const site = sites.site();
    await site.use();
    const before = site.sh(LISTING);
    const damage = fc.constantFrom(
      "touch -r deps/lib $NOTES/time && echo z > deps/lib && touch -r $NOTES/time deps/lib",
      "mkdir -p deps/.cache/a && touch deps/sub/new",
      "touch \"deps/sub/$(printf 'a\\377')\"",
      "rm deps/sub/more",
      "rm -r deps",
      "rm -r deps/sub && ln -s $NOTES deps/sub",
      "rm deps/lib && mkdir deps/lib",
      "ln -sf sub/more deps/link",
      "chmod 500 deps/sub",
      "echo KEY=2 > .env",
      "ln -sf $NOTES/outside .env",
    );
    const property = fc.asyncProperty(
      fc.array(damage, { minLength: 1, maxLength: 3 }),
      async (commands) => {
        site.sh(`${commands.join("; ")}; true`);
        await site.use();
        expect(site.sh(LISTING)).toBe(before);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 25 });
    expect(sites.installs).toHaveLength(1);
  });

  test("worktrees share one copy of the originals, and each gets its own files back", {
    tags: "slow",
  }, async ({ project, sites }) => {
    project.create("", { "get.sh": "echo one > deps/version" });
    const large = "head -c 3000000 /dev/zero > deps/large";
    sites.start({ setup: `mkdir deps; ${large}; pwd > deps/home; chmod 750 deps/*; sh get.sh` });
    const both = [sites.site(), sites.site()];
    const listing = "find deps -type f -exec sh -c 'ls -l $0; date -r $0 +%s; cksum $0' {} ';'";
    for (const site of both) await site.use();
    expect(fs.readdirSync(sites.originals)).toHaveLength(4);
    for (const site of both) {
      const before = site.sh(`${listing} | sort`);
      site.sh("rm -r deps");
      await site.use();
      expect(site.sh(`${listing} | sort`)).toBe(before);
    }
    expect(sites.installs).toHaveLength(2);

    // What no worktree has any longer is not kept.
    const next = project.commit({ "get.sh": "echo two > deps/version" });
    await both[0].use(next);
    expect(fs.readdirSync(sites.originals)).toHaveLength(5);
    await both[1].use(next);
    expect(fs.readdirSync(sites.originals)).toHaveLength(4);
  });

  test.for([
    ["changed", 'for file in "$ORIGINALS"/*; do echo z > "$file"; done'],
    ["removed", 'rm -r "$ORIGINALS"'],
  ])(
    "it runs again if the originals were %s",
    { tags: "slow" },
    async ([, damage], { project, sites }) => {
      project.create("");
      sites.start({ setup: "mkdir deps; echo x > deps/lib" });
      const site = sites.site();
      await site.use();
      for (const before of [`ORIGINALS=${sites.originals}; ${damage}`, "true"]) {
        site.sh(`${before}; echo edited > deps/lib`);
        await site.use();
        expect(site.sh("cat deps/lib")).toBe("x");
        expect(sites.installs).toHaveLength(2);
      }
    },
  );

  test.for([
    ["a pipe", "mkfifo deps/pipe"],
    ["a name that is not UTF-8", "touch \"deps/$(printf 'a\\377')\""],
  ])(
    "a folder with %s comes back whole",
    { tags: "slow" },
    async ([, make], { project, sites }) => {
      project.create("");
      sites.start({ setup: `mkdir deps; ${make}` });
      const site = sites.site();
      await site.use();
      site.sh("rm -r deps");
      await site.use();
      expect(site.sh("ls deps | wc -l").trim()).toBe("1");
    },
  );

  test("its changes to tracked files are undone", async ({ project, sites }) => {
    project.create("", { "a.txt": "a", "b.txt": "b" });
    sites.start({ setup: "echo changed > a.txt; rm b.txt" });
    const site = sites.site();
    expect(await site.use()).toEqual([]);
    expect(site.sh("cat a.txt b.txt")).toBe("ab");
  });

  test("a commit that tracks a provided path has its own file there", { tags: "slow" }, async ({
    project,
    sites,
  }) => {
    project.create("");
    sites.start({ setup: DEPS });
    const site = sites.site();
    await site.use();
    expect(await site.use(project.commit({ "deps/lib": "tracked" }))).toEqual([
      "deps/link",
      "deps/sub",
    ]);
    expect(site.sh("cat deps/lib")).toBe("tracked");
    expect(await site.use(project.base)).toEqual(["deps"]);
    expect(site.sh("cat deps/lib")).toBe("x");
  });

  test("a file that it hard-links is replaced by a copy", { tags: "slow" }, async ({
    project,
    sites,
  }) => {
    project.create("");
    sites.start({ setup: "echo x > $NOTES/store && mkdir deps && ln $NOTES/store deps/lib" });
    const site = sites.site();
    await site.use();
    site.sh("echo edited > deps/lib");
    expect(project.note("store")).toBe("x\n");
  });

  test("a failure gives the command and its output, and leaves nothing behind", async ({
    project,
    sites,
  }) => {
    project.create("", { "get.sh": DEPS });
    sites.start({ setup: "sh get.sh" });
    const site = sites.site();
    await site.use();
    const error = await site
      .use(project.commit({ "get.sh": "mkdir deps; echo oops >&2; exit 7" }))
      .catch((e) => e);
    expect(error).toBeInstanceOf(SetupError);
    expect(error).toMatchObject({ message: "`sh get.sh` exited with 7.", output: "oops\n" });
    await site.use(project.base);
    expect(site.sh("cat deps/lib")).toBe("x");
  });

  test("it is ended at its time limit", async ({ project, sites }) => {
    project.create("");
    sites.start({ setup: "sleep 60", timeoutMs: 100 });
    await expect(sites.site().use()).rejects.toThrow("`sleep 60` did not finish in 100ms");
  });

  test("an empty one switches off the install from the lockfile", async ({ project, sites }) => {
    project.create("", { "package.json": "{}", "package-lock.json": "broken" });
    sites.start({ setup: "" });
    expect(await sites.site().use()).toEqual([]);
  });
});

describe("copy", () => {
  test("brings files, folders and globs before set-up runs", async ({ project, sites }) => {
    project.create("", { "apps/a/main.js": "", "conf/kept": "" });
    project.write({
      "apps/a/.env": "a",
      "node_modules/x/.env": "",
      "conf/local": "b",
      "keys/dev/k": "c",
    });
    sites.start({
      copy: ["**/.env", "conf/", "./keys/dev/k"],
      setup: "cat apps/a/.env conf/local keys/dev/k > all",
    });
    const site = sites.site();
    expect(await site.use()).toEqual(["all", "apps/a/.env", "conf/local", "keys/dev/k"]);
    expect(site.sh("cat all")).toBe("abc");
  });

  test("a listed link is copied as a file, so the user's own cannot be written", async ({
    project,
    sites,
  }) => {
    project.create("");
    sh(project, "echo secret > $NOTES/env; ln -s $NOTES/env .env");
    sites.start({ copy: [".env"] });
    const site = sites.site();
    await site.use();
    expect(site.sh("cat .env; echo edited > .env")).toBe("secret");
    expect(project.note("env")).toBe("secret\n");
  });

  test("nothing is written through a link that an agent or a commit put in the way", async ({
    project,
    sites,
  }) => {
    project.create("");
    project.write({ "conf/.env": "secret" });
    sites.start({ copy: ["conf/.env"] });
    const site = sites.site();
    await site.use();
    site.sh("rm -r conf; ln -s $NOTES conf");
    await site.use();
    expect(site.sh("cat conf/.env")).toBe("secret");
    sh(project, "rm -r conf; ln -s $NOTES conf");
    expect(await site.use(project.commit({}))).toEqual([]);
    expect(fs.readdirSync(project.notes)).toEqual([]);
  });

  test.for([
    [".env", /"\.env", which is missing from /],
    ["*.pem", /"\*\.pem", which is missing from /],
    ["../notes", /"\.\.\/notes", which is not among the repository's files/],
    ["/etc/hosts", /not among the repository's files/],
    [".git/config", /not among the repository's files/],
  ])("refuses %s by name", async ([entry, message], { project, sites }) => {
    project.create("");
    sites.start({ copy: [entry] });
    await expect(sites.site().use()).rejects.toThrow(message);
  });
});
