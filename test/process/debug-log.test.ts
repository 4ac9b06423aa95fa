import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { logCommand, logIgnored } from "../../src/debug.ts";
import { UserError } from "../../src/errors.ts";
import { Database } from "../../src/store/database.ts";
import { newToken } from "../../src/text/tokens.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

function logTo(file) {
  vi.stubEnv("PROCTOR_DEBUG", file);
  onTestFinished(() => vi.unstubAllEnvs());
  return () => fs.readFileSync(file, "utf8");
}

test("PROCTOR_DEBUG=1 logs a run's commands to a private file, without the prompt", async ({
  project,
}) => {
  project.create(inOrder(writes("one")));
  project.agent(WRITE);
  Object.assign(project.env, { PROCTOR_DEBUG: "1", UNRELATED: "a-value-from-the-environment" });
  const { stderr } = await project.run();

  const file = path.join(project.env.PROCTOR_HOME, "debug.log");
  expect(stderr.match(/^Debug log: .*/gm)).toEqual([`Debug log: ${file}`]);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  const log = fs.readFileSync(file, "utf8");
  for (const command of ["write-tree", "cat-file --batch-command", "for-each-ref", "agent.sh"])
    expect(log).toContain(command);
  expect(log).toMatch(
    /(#\d+) run \S+ -c 'test -f one.txt' \(in \/.*\)\n[\s\S]*\1 exit 0 after \d+ ms/,
  );
  expect(log).not.toMatch(/Build one|a-value-from-the-environment/);
});

test("an error is logged with its stack and causes, and no secret or prompt", ({ project }) => {
  const read = logTo(path.join(project.notes, "new/debug.log"));
  vi.stubEnv("SERVICE_TOKEN", "hunter2-from-the-environment");
  const token = newToken();
  const cause = Object.assign(new Error(`refused ${token}`), { code: "EACCES", args: "hunter2" });
  logIgnored("testing", new Error("sent hunter2-from-the-environment", { cause }));
  const words = ["https://me:hunter2@example.com/x", "--api-key", "hunter2", "--token=hunter2"];
  logCommand(["tool", ...words, "Bearer hunter2", "A prompt\nabout hunter2"], "/")("SIGKILL");

  expect(read()).toMatch(
    /while testing: Error: sent \*\*\*\n +at [\s\S]*caused by: Error: refused \[token\]/,
  );
  expect(read()).toMatch(/code: EACCES[\s\S]*@example.com\/x .* <22 characters>[\s\S]*SIGKILL/);
  expect(read()).not.toContain("hunter2");
});

test("a full log is set aside, and one that cannot be written stops nothing", ({ project }) => {
  const file = path.join(project.notes, "debug.log");
  fs.writeFileSync(file, "x".repeat(5 * 2 ** 20), { mode: 0o644 });
  const read = logTo(file);
  logIgnored("testing", "y ".repeat(100_000));
  expect(read().length).toBeLessThan(21_000);
  expect(fs.statSync(`${file}.old`).mode & 0o777).toBe(0o600);

  const warn = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  logTo(path.join(file, "below-a-file.log"));
  logCommand(["true"])(0);
  expect(warn).toHaveBeenCalledOnce();
});

test("an SQL bug is not reported as a damaged store", ({ project }) => {
  const db = new Database(path.join(project.notes, "db"), ["CREATE TABLE full (locked UNIQUE)"]);
  onTestFinished(() => db.close());
  db.run("INSERT INTO full VALUES (1)");
  for (const sql of [
    "SELEC 1",
    "SELECT * FROM absent",
    "INSERT INTO full VALUES (1) RETURNING 1",
  ]) {
    expect(() => db.all(sql)).toThrow("An SQL statement failed");
    expect(() => db.run(sql)).toThrow("An SQL statement failed");
  }
  db.run("PRAGMA query_only = ON");
  expect(() => db.run("DELETE FROM full")).toThrow(UserError);
});
