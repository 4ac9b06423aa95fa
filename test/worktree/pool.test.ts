import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { runProcess } from "../../src/process/run.ts";
import { WorktreePool } from "../../src/worktree/pool.ts";
import { test, until } from "../support/project.ts";

const FILES = ["top", "src/main", "src/deep/leaf"];
const FOLDERS = [".", "src", "src/deep"];
const inPlace = 'touch -r "$F" "$NOTES/time"; printf X 1<> "$F"; touch -r "$NOTES/time" "$F"';
const ownIndex = "GIT_INDEX_FILE=$PWD/../../index git update-index";

/** What a check might do to the file `$F` or the folder `$D`. */
const LITTER = [
  inPlace,
  `${ownIndex} --skip-worktree "$F"; ${inPlace}`,
  `${ownIndex} --assume-unchanged "$F"; ${inPlace}`,
  `git update-index --skip-worktree "$F"; git stash; ${inPlace}`,
  "rm ../../index",
  'rm "$F"',
  'chmod +x "$F"',
  'mv "$F" "$NOTES/file"; ln -s "$NOTES/file" "$F"',
  'rm "$F"; git init "$F"',
  'echo "* text eol=crlf" > "$D/.gitattributes"; rm "$D"/*',
  'touch "$D/new" "$D/ignored"',
  'echo "*" > "$D/.gitignore"; mkdir -p "$D/empty/too"',
  'mkfifo "$D/pipe"',
  'git init "$D"; git init "$D/nested"; touch "$D/nested/file"',
  'ln -s nowhere "$D/.git"',
  'chmod 500 "$D"',
  'rm -r src; echo "" > src',
  'rm -rf "$NOTES/folder"; mv src "$NOTES/folder"; ln -s "$NOTES/folder" src',
];

function contentsOf(root, prefix = "") {
  const names = fs.readdirSync(path.join(root, prefix)).filter((name) => prefix + name !== ".git");
  return names.sort().flatMap((name) => {
    const file = path.join(root, prefix, name);
    const stats = fs.lstatSync(file);
    const line = `${prefix}${name} ${(stats.mode & ~0o77).toString(8)} ${stats.isFile() ? fs.readFileSync(file, "utf8") : ""}`;
    return [line, ...(stats.isDirectory() ? contentsOf(root, `${prefix}${name}/`) : [])];
  });
}

test("whatever a borrower left, the next one gets what a new checkout would hold", {
  tags: "slow",
}, async ({ project }) => {
  project.create("", {
    ".gitignore": "ignored\n",
    ...Object.fromEntries(FILES.map((file) => [file, "one\n"])),
  });
  const first = project.base;
  const edited = project.commit({ "src/main": "two\n", "src/added": "two\n" });
  const converted = project.commit({ "src/.gitattributes": "* text eol=crlf\n" });
  const repository = await openRepository(project.repo, project.env);
  const { signal } = new AbortController();
  let pools = 0;
  const newPool = () =>
    new WorktreePool(repository, path.join(project.dir, `pool-${++pools}`), "check", {
      provide: async () => [],
    });
  const look = (pool, commit) =>
    pool.use({ commit, signal }, async ({ paths }) => contentsOf(paths.path));
  const exact = {};
  for (const commit of [first, edited, converted]) exact[commit] = await look(newPool(), commit);

  // Each kind alone on the quick path, where the worktree is old and the tree is the same, and then
  // mixtures on both.
  const place = { F: fc.constantFrom(...FILES), D: fc.constantFrom(...FOLDERS) };
  const mixture = fc.record({
    acts: fc.array(fc.record({ script: fc.constantFrom(...LITTER), ...place }), { maxLength: 4 }),
    next: fc.constantFrom(first, first, edited, edited, converted),
    isOld: fc.boolean(),
    isAnticipated: fc.boolean(),
  });
  const cases = [
    // Git sees lost write permission only by its time, in whole seconds.
    ...[...LITTER, 'chmod 444 "$F"'].map((script) => ({
      acts: [{ script, F: "src/main", D: "src" }],
      next: first,
      isOld: true,
    })),
    ...fc.sample(mixture, { seed: 1, numRuns: 40 }),
  ].map((one) => ({ ...one, pool: newPool() }));

  for (const { pool, isOld } of cases) if (isOld) await look(pool, first);
  const filledAt = Date.now();
  await until(() => Date.now() > filledAt + 1050);
  for (const { pool, acts, next, isAnticipated } of cases) {
    await pool.use({ commit: first, signal }, async ({ paths: site }) => {
      const script = acts.map(({ script, F, D }) => `F=${F} D=${D}; ${script}`).join("\n");
      execFileSync("sh", ["-c", `${script}\ntrue`], {
        cwd: site.path,
        env: project.env,
        stdio: "ignore",
      });
    });
    if (isAnticipated) pool.prepareFor((await repository.objects.commit(edited)).tree);
    expect.soft(await look(pool, next), JSON.stringify(acts)).toEqual(exact[next]);
  }
  repository.objects.close();
});

/** A pool whose checkouts wait while the note `hold` exists, and whose set-ups are listed. */
async function slowPool(project, role, onTestFinished) {
  project.create("", { ".gitattributes": "slow filter=slow\n", slow: "" });
  const smudge = 'while test -e "$NOTES/hold"; do sleep 0.02; done; cat';
  project.git("config", "filter.slow.smudge", smudge);
  const repository = await openRepository(project.repo, project.env);
  const setUps = [];
  const provide = async (paths) => {
    setUps.push(paths.path);
    return [];
  };
  const folder = path.join(project.dir, "pool");
  const pool = new WorktreePool(repository, folder, role, { provide });
  onTestFinished(() => repository.objects.close());
  const use = (work = async () => {}, signal = new AbortController().signal) =>
    pool.use({ commit: project.base, signal }, async ({ paths }) => {
      await work(paths.path);
      return paths.path;
    });
  return { pool, use, setUps, folder, hold: path.join(project.notes, "hold") };
}

test("callers share a worktree that comes free sooner than a new one, and may give up", {
  tags: "slow",
}, async ({ project, onTestFinished }) => {
  const { pool, use, hold } = await slowPool(project, "check", onTestFinished);
  const first = await use();
  fs.writeFileSync(hold, "");
  expect(await Promise.all([use(), use(), use()])).toEqual([first, first, first]);

  const stop = new AbortController();
  await use(async () => {
    const waiting = use(undefined, stop.signal);
    stop.abort(new Error("canceled"));
    await expect(waiting).rejects.toThrow("canceled");
  });

  // A worktree that stays in use keeps nobody waiting for longer than a checkout.
  fs.rmSync(hold);
  await use(async (own) => expect(await use()).not.toBe(own));
  await pool.close();
});

test("checks that take long each get a worktree, however few the cores", { tags: "slow" }, async ({
  project,
  onTestFinished,
}) => {
  const { pool, use } = await slowPool(project, "check", onTestFinished);
  const count = os.availableParallelism() + 2;
  const held = new Set();
  const hold = (folder) => until(() => held.add(folder).size === count);
  await Promise.all(Array.from({ length: count }, () => use(hold)));
  expect(held.size).toBe(count);
  await pool.close();
});

test("a worktree that a program alters after it was prepared is put right", {
  tags: "slow",
}, async ({ project, onTestFinished }) => {
  const { pool, use } = await slowPool(project, "check", onTestFinished);
  const cwd = await use();
  const index = path.join(cwd, "../../index");
  const { ino } = fs.statSync(index);
  pool.prepareFor(project.git("rev-parse", "HEAD^{tree}"));
  await until(() => fs.statSync(index).ino !== ino);
  const args = ["-c", "echo altered > slow"];
  await runProcess({ command: "/bin/sh", args, cwd, env: {}, owner: "test", timeoutMs: 10_000 });

  expect(await use()).toBe(cwd);
  expect(fs.readFileSync(path.join(cwd, "slow"), "utf8")).toBe("");
  await pool.close();
});

test("expected worktrees are set up ahead, once each, but only after the trial has passed", {
  tags: "slow",
}, async ({ project, onTestFinished }) => {
  const { pool, use, setUps, folder } = await slowPool(project, "agent", onTestFinished);
  let pass;
  pool.expect({ commit: project.base, count: 2, maySetUp: new Promise((done) => (pass = done)) });
  const isCheckedOut = (name) => fs.existsSync(path.join(folder, name, "tree/repo/.git/index"));
  await until(() => isCheckedOut("agent-1") && isCheckedOut("agent-2"));
  expect(setUps).toEqual([]);
  pass();
  await until(() => setUps.length === 2);
  await use(() => use());
  await pool.close();
  expect(setUps).toHaveLength(2);
  expect(fs.readdirSync(folder)).toEqual(["agent-1", "agent-2"]);
});

test("closing a pool ends a checkout at once, even one that hangs", { tags: "slow" }, async ({
  project,
  onTestFinished,
}) => {
  const { pool, folder, hold } = await slowPool(project, "agent", onTestFinished);
  fs.writeFileSync(hold, "");
  pool.expect({ commit: project.base, count: 1, maySetUp: Promise.resolve() });
  await until(() => fs.existsSync(path.join(folder, "agent-1/index.lock")));
  await pool.close();
  expect(fs.existsSync(path.join(folder, "agent-1/index"))).toBe(false);
});
