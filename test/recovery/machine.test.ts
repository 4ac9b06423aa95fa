/** @module-tag slow */
// Faults of the machine: they lose no work, cost no attempt, and leave a run able to stop.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { RunService } from "../../src/actions/run-service.ts";
import { which } from "../../src/process/which.ts";
import { Store } from "../../src/store/store.ts";
import { inOrder, item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

const canMount = spawnSync("unshare", ["-Urm", "true"]).status === 0;
const databaseOf = (project) => path.join(project.env.PROCTOR_HOME, "proctor.db");

/** Runs `script` before each git command that has `words`. */
function beforeGit(project, words, script) {
  const shim = path.join(project.bin, "git");
  fs.rmSync(shim);
  const text = `#!/bin/sh\ncase " $* " in *" ${words} "*) ${script};; esac\nexec ${which("git", process.env)} "$@"\n`;
  fs.writeFileSync(shim, text, { mode: 0o755 });
}

/** Starts proctor through a shell script, in which `"$@"` is the command. */
function startThrough(project, script, ...wrapper) {
  project.command = [...wrapper, "sh", "-c", script, "sh", ...project.command];
}

test.skipIf(!canMount)(
  "a full disk keeps finished work, and costs no attempt",
  async ({ project }) => {
    project.create(inOrder(writes("a")));
    const home = project.env.PROCTOR_HOME;
    project.agent(`${WRITE}; cat /dev/zero > ${home}/filler 2> /dev/null; true`);
    const mount = `mkdir ${home} && mount -t tmpfs -o size=8m small ${home}`;
    startThrough(project, `${mount} && "$@" >&2; rm ${home}/filler; exec "$@"`, "unshare", "-Urm");
    expect((await project.run("--attempts", "1")).exits(0).stderr).toMatch(/disk is full/);
    expect(project.starts()).toEqual(["a"]);
  },
);

test("work that git fails to commit is kept until git works again", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  beforeGit(project, "add", 'test -e "$NOTES/mended" || { echo "fatal: broken" >&2; exit 128; }');
  const { reason } = (await project.run("--attempts", "1")).exits(1).json;
  expect(reason).toMatch(/^git add failed: broken.*The work on a is kept in/);
  expect((await project.run("--attempts", "1")).exits(2).stderr).toContain("broken");
  project.raise("mended");
  (await project.run("--attempts", "1")).exits(0);
  expect(project.starts()).toEqual(["a"]);
});

test("git gc in the middle of each check costs nothing", async ({ project }) => {
  project.create(
    inOrder(item("a", 'accept: test -f a.txt && sh "$NOTES/gc"', "accept-file: a.txt")),
  );
  fs.writeFileSync(
    path.join(project.notes, "gc"),
    `git -C ${project.repo} gc -q --prune=now; true`,
  );
  project.agent(WRITE);
  (await project.run("--attempts", "1")).exits(0);
  expect(project.git("for-each-ref", "refs/proctor/staged")).toBe("");
});

test.skipIf(process.platform !== "linux")(
  "a low limit on open files lowers --jobs",
  async ({ project }) => {
    project.create(sideBySide(...[..."abcdefgh"].map((id) => writes(id))));
    project.agent(WRITE);
    startThrough(project, 'ulimit -n 100; exec "$@"');
    expect((await project.run("-j", "16")).exits(0).json.warnings).toEqual([
      expect.stringContaining("allows --jobs 2, not 16"),
    ]);
  },
);

test("cancel ends a run whose git hangs", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  beforeGit(project, "write-tree", 'touch "$NOTES/hung"; sleep 600');
  const run = project.run();
  await project.raised("hung");
  (await project.proctor("cancel")).exits(0);
  expect((await run).exits(130).json.state).toBe("canceled");
});

test("cancelling one step ends its git that hangs", async ({ project }) => {
  project.create(sideBySide(writes("a"), writes("b")));
  project.agent(`${WRITE}; test $STEP = a || wait_for hung`);
  beforeGit(project, "add", 'if [ -e a.txt ]; then touch "$NOTES/hung"; sleep 600; fi');
  const run = project.run();
  await project.raised("hung");
  (await project.proctor("cancel", "--step", "a")).exits(0);
  expect((await run).states).toEqual(["canceled", "completed"]);
});

test("a run that a fault stops leaves no refs of staged commits", async ({ project }) => {
  project.create(inOrder(item("a", 'accept: test -f a.txt && touch "$NOTES/checked"')));
  project.agent(WRITE);
  beforeGit(
    project,
    "update-ref",
    'case "$*" in *refs/heads/*) test ! -e "$NOTES/checked" || exit 128;; esac',
  );
  expect((await project.run()).json.state).toBe("failed");
  expect(project.git("for-each-ref", "refs/proctor/staged")).toBe("");
});

test.for(["a suspension", "a change of the clock"])(
  "max-time does not count %s",
  async (cause, { project }) => {
    project.create(inOrder(writes("a"), writes("b")));
    project.agent(`raise up; wait_for go; ${WRITE}`);
    // Stands in for an hour in which the process did not run, or by which the clock was put forward.
    const clocks = cause === "a suspension" ? "[Date, performance]" : "[Date]";
    const preload = path.join(project.dir, "clock.cjs");
    fs.writeFileSync(
      preload,
      `for (const clock of ${clocks}) {
      const now = clock.now.bind(clock);
      clock.now = () => now() + (require("fs").existsSync("${project.notes}/go") ? 3600000 : 0);
    }`,
    );
    project.env.NODE_OPTIONS = `--require ${preload}`;
    const run = project.run("--max-time", "30m");
    await project.raised("up");
    project.raise("go");
    expect((await run).exits(0).states).toEqual(["completed", "completed"]);
  },
);

test("a landing that is suspended holds no lock, and cancel waits for it", async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(`[ $STEP = a ] || wait_for never; ${WRITE}`);
  beforeGit(project, "proctor: a", 'touch "$NOTES/landing"; sleep 1');
  const run = project.run();
  await project.raised("landing");
  run.child.kill("SIGSTOP");
  const db = new DatabaseSync(databaseOf(project));
  db.exec("BEGIN IMMEDIATE; ROLLBACK");
  db.close();
  (await project.proctor("cancel")).exits(0);
  const tip = project.git("rev-parse", "proctor/plan");
  const ended = (await run).exits(130);
  expect([ended.json.tip, ended.step("a").state]).toEqual([tip, "completed"]);
});

test("a run goes on during a landing, while other processes and edits to its plan wait", async ({
  project,
}) => {
  const plan = sideBySide(writes("a"), writes("b"));
  project.create(plan);
  project.agent(`[ $STEP = a ] || wait_for edited; ${WRITE}`);
  const hold = 'while [ -d "$NOTES" ] && [ ! -e "$NOTES/go" ]; do sleep 0.05; done';
  beforeGit(project, "proctor: a", `touch "$NOTES/landing"; ${hold}`);
  const run = project.run();
  await project.raised("landing");
  project.write({ "plan.md": plan.replace("Build a ", "Build a anew ") });
  project.raise("edited");

  const store = new Store(project.env);
  const [journal] = store.readableJournals(store.runsOf(path.join(project.repo, ".git")));
  await until(() => {
    journal.refresh();
    return journal.state.attempts.every(({ proposed }) => proposed);
  });
  expect([journal.isLanding(), journal.step("a").title]).toEqual([true, "Build a"]);

  project.raise("go");
  expect((await run).exits(0).json.tip).toBe(project.git("rev-parse", "proctor/plan"));
  journal.refresh();
  expect([journal.isMoving, journal.step("a").title]).toEqual([false, "Build a anew"]);
  store.close();
});

test("a run hears SIGTERM while the store is locked, and its work is kept", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(`raise working; wait_for locked; ${WRITE}`);
  beforeGit(project, "commit-tree", 'touch "$NOTES/committing"');
  const run = project.run();
  await project.raised("working");
  const db = new DatabaseSync(databaseOf(project), { timeout: 10_000 });
  db.exec("BEGIN IMMEDIATE");
  project.raise("locked");
  await project.raised("committing");
  run.child.kill("SIGTERM");
  (await run).exits(130);
  db.close();
  (await project.run()).exits(0);
  expect(project.starts()).toEqual(["a"]);
});

test("a damaged record hides no other run, and doctor and backup name damage", async ({
  project,
}) => {
  project.create(inOrder(writes("a")), {
    "other.md": inOrder(writes("b")),
    "proctor.toml": 'agent-cmd = "true"\n',
  });
  project.agent(WRITE);
  const { run } = (await project.run()).exits(0).json;
  (await project.proctor("run", "other.md", "--agent-cmd", project.agentCommand)).exits(0);
  const db = new DatabaseSync(databaseOf(project));
  db.prepare("UPDATE facts SET fact = '{' WHERE run_id = ? AND fact LIKE '%landed%'").run(run);
  db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  db.close();

  const expected = [{ state: "completed" }, { run, damaged: true }];
  expect((await project.proctor("list", "--json")).exits(0).json).toMatchObject(expected);
  const store = new Store(project.env);
  expect(new RunService(store).runs()).toMatchObject(expected);
  store.close();
  expect((await project.status()).json.plan).toBe("other.md");
  expect((await project.proctor("status", "--run", "plan.md")).exits(2).stderr).toContain(
    "damaged",
  );
  expect((await project.proctor("doctor")).all).toMatch(new RegExp(`${run}.*To recover`, "s"));

  (await project.run("--fresh")).exits(0);
  const checkpointer = new DatabaseSync(databaseOf(project));
  checkpointer.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  checkpointer.close();
  const bytes = fs.readFileSync(databaseOf(project));
  const page = Math.floor(bytes.indexOf("run.started") / 4096) * 4096;
  fs.writeFileSync(databaseOf(project), bytes.fill(0xa5, page, page + 4096));
  expect((await project.proctor("backup")).exits(2).stderr).toContain("it is damaged");
  expect((await project.proctor("list", "--json")).exits(0).json).toHaveLength(3);
});

test.skipIf(process.platform !== "linux")(
  "a long multibyte set-up runs, once a worktree, beside a folder whose name is not UTF-8",
  async ({ project }) => {
    const folder = Buffer.concat([Buffer.from(`${project.repo}/caf`), Buffer.from([0xe9])]);
    fs.mkdirSync(folder);
    fs.writeFileSync(Buffer.concat([folder, Buffer.from("/file")]), "text");
    project.create(inOrder(writes("a"), writes("b")), {
      "proctor.toml": `setup = 'pwd >> "$NOTES/setups" # ${"語".repeat(50_000)}'\nsetup-inputs = ["proctor.toml"]\n`,
    });
    project.agent(WRITE);
    (await project.run()).exits(0);
    const setups = project.note("setups").trim().split("\n");
    expect(setups).toEqual([...new Set(setups)]);
  },
);
