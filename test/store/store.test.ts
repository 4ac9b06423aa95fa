import fs from "node:fs";
import path from "node:path";
import { Message, Role, TaskState, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { Database } from "../../src/store/database.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const storeOf = (project) => path.join(project.env.PROCTOR_HOME, "proctor.db");

function query(file, migrations, sql) {
  const db = new Database(file, migrations);
  try {
    return db.all(sql);
  } finally {
    db.close();
  }
}

test("state changes and bounded evidence are logged as the A2A SDK reads them", async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  const report = {
    ran: "make",
    output: `${"x".repeat(2_000_000)}the end`,
    files_changed: Array(5000).fill("f"),
    junk: 1,
  };
  fs.writeFileSync(path.join(project.notes, "report"), JSON.stringify(report));
  project.agent(`${WRITE}; cp "$NOTES/report" "$PROCTOR_REPORT"`);
  const { run } = (await project.run()).exits(0).json;

  const rows = query(
    storeOf(project),
    MIGRATIONS,
    "SELECT kind, body FROM a2a_messages ORDER BY seq",
  );
  const decoded = (kind, type) =>
    rows
      .filter((row) => row.kind === kind)
      .map(({ body }) => {
        const value = type.fromJSON(JSON.parse(body));
        expect(JSON.stringify(type.toJSON(value))).toBe(body);
        expect(value).toMatchObject({ contextId: run, taskId: "a" });
        expect(body.length).toBeLessThan(30_000);
        return value;
      });

  expect(decoded("status-update", TaskStatusUpdateEvent).map(({ status }) => status.state)).toEqual(
    [TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED],
  );
  const value = {
    ran: "make",
    output: expect.stringMatching(/the end$/),
    files_changed: Array(200).fill("f"),
  };
  const [message, ...more] = decoded("message", Message);
  expect([message.role, more]).toEqual([Role.ROLE_AGENT, []]);
  expect(message.parts.map(({ content }) => content)).toEqual([{ $case: "data", value }]);
  expect(fs.statSync(project.env.PROCTOR_HOME).mode & 0o777).toBe(0o700);
});

test("a migration is preceded by a backup, and one that fails changes nothing", ({ project }) => {
  const file = path.join(project.dir, "old.db");
  const first = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')";
  const older = new Database(file, [first]);
  older.run("INSERT INTO notes VALUES ('still in the log')");
  const before = [{ text: "kept" }, { text: "still in the log" }];

  expect(() => new Database(file, [first, "DELETE FROM notes; NONSENSE"])).toThrow(
    "An SQL statement failed",
  );
  expect(older.all("SELECT * FROM notes")).toEqual(before);

  const second = "ALTER TABLE notes ADD seen DEFAULT 0";
  expect(query(file, [first, second], "SELECT seen FROM notes")).toEqual([
    { seen: 0 },
    { seen: 0 },
  ]);
  expect(query(`${file}.v1.backup`, [first], "SELECT * FROM notes")).toEqual(before);
  older.close();
});

test("a new store gets no backup", ({ project }) => {
  const file = path.join(project.dir, "new.db");
  expect(query(file, MIGRATIONS, "SELECT * FROM runs")).toEqual([]);
  expect(fs.readdirSync(project.dir).filter((name) => name.endsWith(".backup"))).toEqual([]);
});

test("a newer or a damaged store is refused, and left as it is", async ({ project }) => {
  project.create(inOrder(writes("a")));
  fs.mkdirSync(project.env.PROCTOR_HOME);
  const refusal = async () => {
    const before = fs.readFileSync(storeOf(project));
    const { stderr } = (await project.run()).exits(2);
    expect(fs.readFileSync(storeOf(project)).equals(before)).toBe(true);
    return stderr;
  };

  // It prepares no statement, so that the file is really closed before its bytes are read.
  const newer = new DatabaseSync(storeOf(project));
  newer.exec(
    `PRAGMA journal_mode = WAL; CREATE TABLE future (id); PRAGMA user_version = ${MIGRATIONS.length + 1}`,
  );
  newer.close();
  expect(await refusal()).toMatch(
    /^.* was written by a newer proctor; upgrade proctor to open it\.\n$/,
  );
  project.env.PROCTOR_HOME = project.notes;
  fs.writeFileSync(storeOf(project), "Not a database. ".repeat(100));
  expect(await refusal()).toMatch(/^.*not a database.*set PROCTOR_HOME.*\n$/);
});

test("several first uses of a store at once all get their run and their branch", {
  tags: "slow",
}, async ({ project }) => {
  const plans = ["a", "b", "c", "d"].map((folder) => `${folder}/plan.md`);
  project.create("", Object.fromEntries(plans.map((plan) => [plan, inOrder(writes("a"))])));
  project.agent(WRITE);

  const runs = await Promise.all(
    plans.map((plan) =>
      project.proctor("run", plan, "--json", "--agent-cmd", project.agentCommand),
    ),
  );

  expect(new Set(runs.map((run) => run.exits(0).json.branch)).size).toBe(4);
  expect(query(storeOf(project), MIGRATIONS, "SELECT plan_path FROM runs")).toHaveLength(4);
});
