import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

/** As docs/using/install.md says. */
function restore(project, file) {
  const home = project.env.PROCTOR_HOME;
  for (const name of fs.readdirSync(home).filter((name) => name.startsWith("proctor.db")))
    fs.renameSync(path.join(home, name), path.join(project.notes, name));
  fs.copyFileSync(file, path.join(home, "proctor.db"));
}

test.concurrent("a backup taken in mid-run restores to that moment, and the run resumes", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(`if [ "$STEP" = b ]; then raise working; wait_for copied; fi; ${WRITE}`);
  const running = project.run();
  await project.raised("working");

  const file = path.join(project.notes, "it's a copy?.db");
  expect((await project.proctor("backup", file)).exits(0).stdout).toMatch(
    /does not hold the logs.*refs\/proctor/s,
  );
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  running.child.kill("SIGKILL");
  await running;
  (await project.proctor("clean")).exits(0);
  project.raise("copied");

  restore(project, file);
  const restored = await project.status();
  expect([restored.json.state, ...restored.states]).toEqual([
    "interrupted",
    "completed",
    "pending",
  ]);
  expect((await project.run()).exits(0).states).toEqual(["completed", "completed"]);
  expect(project.starts().filter((step) => step === "a")).toHaveLength(1);

  // This time b has landed since the backup.
  restore(project, file);
  project.agent("true");
  const forgetful = (await project.run("--attempts", "1")).exits(1);
  expect(forgetful.states).toEqual(["completed", "failed"]);
  expect(forgetful.json.warnings).toEqual([
    expect.stringMatching(/receipts for b, but the store.*proctor skip/),
  ]);
  for (const advice of [["audit"], ["skip", "b"]]) (await project.proctor(...advice)).exits(0);
  (await project.run()).exits(0);
});

test.concurrent("a backup names its own file if asked to, and never overwrites", async ({
  project,
}) => {
  expect((await project.proctor("backup")).exits(2).stderr).toContain("There is no store");
  (await project.proctor("clean")).exits(0);

  (await project.proctor("backup")).exits(0);
  expect(fs.readdirSync(path.join(project.env.PROCTOR_HOME, "backups"))).toEqual([
    expect.stringMatching(/\.db$/),
  ]);
  (await project.proctor("backup", project.notes)).exits(0);
  expect(fs.readdirSync(project.notes)).toEqual([expect.stringMatching(/^proctor-.*\.db$/)]);

  project.write({ mine: "mine" });
  fs.symlinkSync("nowhere", path.join(project.repo, "link"));
  expect((await project.proctor("backup", "mine")).exits(2).stderr).toContain("never overwrites");
  expect((await project.proctor("backup", "link")).exits(2).stderr).toContain("Cannot write");
  expect((await project.proctor("backup", "absent/copy.db")).exits(2).stderr).toContain(
    "There is no folder",
  );
  expect(fs.readdirSync(project.repo)).toEqual(["link", "mine"]);
  expect(fs.readFileSync(path.join(project.repo, "mine"), "utf8")).toBe("mine");
});
