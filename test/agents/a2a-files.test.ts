// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { test as projectTest } from "../support/project.ts";
import { adding, bytes, chunk, status, streams, workWith } from "./a2a-support.ts";

/** A repository with a link that leads out of it, and with ignored files as set-up leaves them. */
const test = projectTest.extend({
  repo: async ({ project }, use) => {
    fs.symlinkSync(project.notes, path.join(project.repo, "out"));
    project.create("", { ".gitignore": ".env\nnode_modules\n", "old.txt": "old\n" });
    project.write({ ".env": "SECRET=1", "node_modules/x/index.js": "" });
    await use(project);
  },
});

const answering = (project, name, part) =>
  workWith(project, streams(chunk(name, part), status("COMPLETED")));
const feed = (project, input, ...args) =>
  execFileSync("git", args, {
    cwd: project.repo,
    env: project.env,
    input,
    encoding: "utf8",
  }).trim();

function expectRefused(project, { failure }, cause) {
  expect(failure).toEqual({ kind: "crashed", message: expect.stringMatching(cause) });
  expect(project.git("status", "--porcelain")).toBe("");
  expect(fs.readdirSync(project.notes)).toEqual([]);
  expect(fs.readFileSync(path.join(project.repo, ".env"), "utf8")).toBe("SECRET=1");
}

/** A bundle of one commit on `HEAD`, whose tree has these entries and no others. */
function bundleOf(project, entries) {
  const commit = project.git(
    "commit-tree",
    "-p",
    "HEAD",
    "-m",
    "Work",
    feed(project, entries.join("\n"), "mktree"),
  );
  project.git("update-ref", "refs/heads/answer", commit);
  const file = path.join(project.dir, "answer.bundle");
  project.git("bundle", "create", file, "main..answer");
  return fs.readFileSync(file);
}

const blob = (project, content) => feed(project, content, "hash-object", "-w", "--stdin");

describe("what is sent", () => {
  async function sent(project, settings) {
    const { calls } = await workWith(project, streams(status("COMPLETED")), { settings });
    const [text, { data }, { raw }] = calls[0].params.message.parts;
    const [file, far] = ["sent.bundle", "far"].map((name) => path.join(project.dir, name));
    fs.writeFileSync(file, Buffer.from(raw, "base64"));
    project.git("init", "--bare", far);
    project.git("-C", far, "fetch", file, "start");
    return {
      ...text,
      data,
      size: fs.statSync(file).size,
      far: (...args) => project.git("-C", far, ...args),
    };
  }

  test("is the starting files alone, with no history and nothing ignored", async ({ repo }) => {
    const base = repo.commit({ "old.txt": "newer\n" });
    const { text, data, far } = await sent(repo);
    expect(text).toBe("Do the step.");
    expect(data).toEqual({
      step: "a",
      attempt: 1,
      readOnly: false,
      base,
      start: far("rev-list", "FETCH_HEAD"),
    });
    expect(far("rev-parse", "FETCH_HEAD^{tree}")).toBe(repo.git("rev-parse", "HEAD^{tree}"));
    expect(far("cat-file", "--batch-all-objects", "--batch")).not.toMatch(/^old$|SECRET/m);
  });

  test("is only what the agent's repository lacks", async ({ repo }) => {
    const shared = repo.commit({ "large.bin": crypto.getRandomValues(new Uint8Array(50_000)) });
    const repository = path.join(repo.dir, "far");
    repo.git("clone", "--bare", ".", repository);
    const unpushed = repo.commit({ "old.txt": "unpushed\n" });
    repo.commit({ "old.txt": "latest\n" });
    const { data, size, far } = await sent(repo, { repository });
    expect(data).toMatchObject({ repository, prerequisite: shared });
    expect(size).toBeLessThan(2000);
    expect(far("show", "FETCH_HEAD:old.txt")).toBe("latest");
    expect(() => far("cat-file", "-e", unpushed)).toThrow();
  });
});

describe("a patch", () => {
  test("may rename, change modes, hold bytes, and turn a link into a folder", async ({ repo }) => {
    repo.git("mv", "old.txt", "né w.txt");
    repo.git("rm", "out");
    repo.write({ "out/data.bin": Buffer.from([0, 255, 13, 10]), "run.sh": "trailing \r\n" });
    fs.chmodSync(path.join(repo.repo, "run.sh"), 0o755);
    repo.git("add", "--all");
    const tree = repo.git("write-tree");
    const patch = execFileSync("git", ["diff", "--cached", "--binary"], {
      cwd: repo.repo,
      env: repo.env,
    });
    repo.git("reset", "--hard");
    repo.git("config", "apply.whitespace", "error");

    expect((await answering(repo, "patch", bytes(patch))).failure).toBeNull();
    repo.git("add", "--all");
    expect(repo.git("write-tree")).toBe(tree);
    expect(fs.readdirSync(repo.notes)).toEqual([]);
  });

  test.for([
    ["leaves the tree", adding("../notes/x"), /invalid path/],
    ["writes into .git", adding(".git/hooks/pre-commit"), /invalid path/],
    ["writes into .GiT", adding("sub/.GiT/config"), /invalid path/],
    ["writes into .git as macOS reads it", adding(".g\u200cit/config"), /invalid path/],
    ["writes through a link", adding("out/x"), /beyond a symbolic link/],
    [
      "writes through a link of its own",
      adding("up", "../notes", "120000") + adding("up/x"),
      /beyond a symbolic link/,
    ],
    ["replaces a copied file", adding(".env"), /writes to \.env/],
    ["adds to the dependencies", adding("node_modules/y.js"), /writes to node_modules/],
    [
      "applies only in part",
      `${adding("a")}--- a/old.txt\n+++ b/old.txt\n@@ -1 +1 @@\n-other\n+new\n`,
      /old.txt: patch does not apply/,
    ],
    ["is prose", "I fixed it.", /No valid patches/],
    [
      "claims gigabytes",
      `diff --git a/b b/b\nnew file mode 100644\nindex ${"0".repeat(40)}..${"1".repeat(40)}\nGIT binary patch\nliteral 3000000000\nHcmV?d00001\n\n`,
      /adds over 256 MB/,
    ],
  ])("is refused if it %s", async ([, patch, cause], { repo }) => {
    expectRefused(repo, await answering(repo, "patch", bytes(patch)), cause);
  });

  test("is not fetched from a URL", async ({ repo }) => {
    const done = await workWith(repo, {
      SendStreamingMessage(reply) {
        const url = `http://${reply.response.req.headers.host}/patch`;
        streams(chunk("patch", { url }), status("COMPLETED")).SendStreamingMessage(reply);
      },
    });
    expectRefused(repo, done, /never fetched/);
    expect(done.asked()).toEqual(["SendStreamingMessage"]);
  });
});

describe("a bundle", () => {
  test("gives the files of its commit", async ({ repo }) => {
    const kept = repo.git("ls-tree", "HEAD", ".gitignore", "plan.md", "out");
    const bundle = bundleOf(repo, [kept, `100644 blob ${blob(repo, "new")}\tnew.txt`]);
    repo.git("branch", "-D", "answer");
    repo.git("prune");
    const { failure, report } = await answering(repo, "bundle", bytes(bundle));
    expect(failure).toBeNull();
    expect(report.commit_message).toBe("Work");
    expect(repo.git("status", "--porcelain")).toBe(" D old.txt\n?? new.txt");
    expect(repo.git("fsck", "--dangling", "--no-reflogs")).toBe("");
  });

  test.for([".GIT", ".."])("is refused if a tree in it names %s", async (name, { repo }) => {
    const inner = feed(repo, `100644 blob ${blob(repo, "x")}\tconfig`, "mktree");
    const bundle = bundleOf(repo, [`040000 tree ${inner}\t${name}`]);
    expectRefused(repo, await answering(repo, "bundle", bytes(bundle)), /hasDot/);
  });

  test("is refused if it is damaged", async ({ repo }) => {
    const bundle = bundleOf(repo, [`100644 blob ${blob(repo, "x")}\tx`]);
    bundle[bundle.length - 25] ^= 1;
    expectRefused(repo, await answering(repo, "bundle", bytes(bundle)), /bundle does not apply/);
  });

  test.for([
    ["bytes", 2 ** 20],
    ["paths", 0],
  ])("is refused if a few objects unfold into too many %s", async ([, size], { repo }) => {
    let entries = [`100644 blob ${blob(repo, Buffer.alloc(size))}\tleaf`];
    for (let depth = 0; depth < 6; depth++) {
      const tree = feed(repo, entries.join("\n"), "mktree");
      entries = Array.from({ length: 30 }, (_, index) => `040000 tree ${tree}\t${index}`);
    }
    expectRefused(
      repo,
      await answering(repo, "bundle", bytes(bundleOf(repo, entries))),
      /adds over/,
    );
  });
});
