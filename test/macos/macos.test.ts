import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { processTable } from "../../src/process/table.ts";
import { Database } from "../../src/store/database.ts";
import { seatbelt } from "../../src/worktree/sandbox/seatbelt.ts";
import { inOrder, item, test, until, WRITE, writes } from "../support/project.ts";
import { mayWrite, pretendToBeMac } from "./stand-ins.ts";

const SLOW = { tags: "slow" };
const isAlive = (pid) => processTable.find(Number(pid)) !== null;
const groupOf = (pid) => processTable.find(Number(pid)).group;
const isRecorded = (group) =>
  fs
    .readdirSync(`/tmp/proctor-${process.getuid()}/groups`)
    .some((name) => name.startsWith(`${group}-`));

test(
  "a shell agent that outlives a killed run is ended on resume",
  SLOW,
  async ({ project, skip }) => {
    pretendToBeMac(project, { skip });
    project.create(inOrder(writes("a")));
    project.agent(`if [ $TRY = 1 ]; then
    sleep 300 & echo $$ $! > "$NOTES/pids"; raise working; wait
  fi; ${WRITE}`);
    const killed = project.run();
    await project.raised("working");
    const pids = project.note("pids").trim().split(" ");
    await until(() => isRecorded(groupOf(pids[0])));
    killed.child.kill("SIGKILL");
    await killed;
    expect(pids.map(isAlive)).toEqual([true, true]);

    (await project.run()).exits(0);
    expect(pids.map(isAlive)).toEqual([false, false]);
  },
);

test(
  "a run keeps the machine awake, and clones the folders that it copies",
  SLOW,
  async ({ project, skip }) => {
    pretendToBeMac(project, { skip });
    project.create(inOrder(item("a", "accept: test -f a.txt -a -f data/rows")), {
      ".gitignore": "data/\n",
      "proctor.toml": 'copy = ["data"]\n',
    });
    project.write({ "data/rows": "1\n" });
    project.agent(`echo $$ > "$NOTES/pid"; raise working; wait_for go; ${WRITE}`);
    const running = project.run();
    await project.raised("working");
    const [pid, ...args] = (await until(() => project.note("caffeinate"))).trim().split(" ");
    expect(args).toEqual(["-i", "-s", "-w", String(running.child.pid)]);
    expect(isAlive(pid)).toBe(true);
    const group = groupOf(project.note("pid"));
    await until(() => isRecorded(group));

    project.raise("go");
    (await running).exits(0);
    await until(() => !isAlive(pid));
    expect(project.note("cp")).toMatch(/^-a -c$/m);
    expect(isRecorded(group)).toBe(false);
  },
);

test(
  "a sandboxed agent has a temporary folder with room for a socket's name",
  SLOW,
  async ({ project, skip }) => {
    pretendToBeMac(project, { skip });
    project.create(inOrder(writes("a")));
    project.agent(
      `for name in PROFILE TMPDIR TMPPREFIX; do printenv $name > "$NOTES/$name"; done; ${WRITE}`,
    );
    (await project.run("--sandbox")).exits(0);

    const [profile, folder, prefix] = ["PROFILE", "TMPDIR", "TMPPREFIX"].map((name) =>
      project.note(name).trim(),
    );
    expect(folder.length).toBeLessThan(40);
    expect(mayWrite(profile, `${folder}/server.sock`)).toBe(true);
    expect(mayWrite(profile, `${prefix}AbC123`)).toBe(true);
    expect(mayWrite(profile, path.join(path.dirname(folder), "groups/1"))).toBe(false);
    expect(fs.existsSync(folder)).toBe(false);
  },
);

function profileFor(project, state) {
  const invocation = { command: "true", args: [], env: project.env };
  return seatbelt.wrap(invocation, { rules: [], state, temporary: "/t" }).args[1];
}

test("only a CLI with a login may save the login keychain", ({ project }) => {
  const keychains = path.join(project.env.HOME, "Library/Keychains");
  fs.mkdirSync(keychains, { recursive: true });
  const cli = profileFor(project, [{ path: "/cli", scratch: [], login: ["token.json"] }]);
  for (const name of ["login.keychain-db", "login.keychain-db.sb-0a1b2c3d-AbCdEf", ".fl0A1B2C3D"]) {
    expect(mayWrite(cli, path.join(keychains, name)), name).toBe(true);
    expect(mayWrite(profileFor(project, []), path.join(keychains, name)), name).toBe(false);
  }
  expect(mayWrite(cli, path.join(keychains, "work.keychain-db"))).toBe(false);
});

test.for([
  ["tmp.Ab3dEf6hIj", true],
  ["build.Ab3dEf6h/out/a.o", true],
  ["xcrun_db-Ab3dEf6h", true],
  ["editor-git-1a2b3c.sock", false],
  ["other-tool/cache.js", false],
])("in the user's temporary folder, %s is writable: %s", ([name, expected], { project }) => {
  const file = `/private/var/folders/ab/cdef0000gn/T/${name}`;
  expect(mayWrite(profileFor(project, []), file)).toBe(expected);
});

test("the store asks for flushes that go past the drive's cache", ({ project }) => {
  const database = new Database(path.join(project.dir, "test.db"), []);
  expect(database.get("PRAGMA fullfsync").fullfsync).toBe(1);
  database.close();
});
