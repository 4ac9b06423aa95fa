// What proctor could not read, write or measure never counts as success.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { diskFull } from "../../src/errors.ts";
import { Git } from "../../src/git/git.ts";
import { conclude } from "../../src/rules/conclusion.ts";
import { emptyState } from "../../src/rules/state.ts";
import { EMPTY_PLAN } from "../../src/store/plans.ts";
import { inOrder, item, PROCTOR, sideBySide, test, WRITE, writes } from "../support/project.ts";

test("output that is cut short fails the command, and a reader that leaves does not", ({
  project,
}) => {
  project.create(inOrder(...Array.from({ length: 1000 }, (_, at) => writes(`step-${at}`))));
  const shell = (script) =>
    spawnSync("sh", ["-c", `proctor() { node ${PROCTOR} "$@"; echo "exit $?" >&2; }; ${script}`], {
      cwd: project.repo,
      env: project.env,
      encoding: "utf8",
    }).stderr;

  for (const command of ["plan plan.md", "--help"])
    expect(shell(`ulimit -f 1; proctor ${command} > out`)).toMatch(
      /^Could not write to standard output.*\nexit 2\n$/,
    );
  expect(shell("proctor plan plan.md --json | head -c 1")).toBe("exit 0\n");
  expect(shell("proctor plan plan.md --json > out")).toBe("exit 0\n");
  expect(JSON.parse(fs.readFileSync(path.join(project.repo, "out"), "utf8")).steps).toHaveLength(
    1000,
  );
});

test("a full disk is known by its code, however deep, and never by a message", () => {
  const cause = Object.assign(new Error("write"), { code: "ENOSPC" });
  expect(diskFull(new Error("Could not save.", { cause }))).toContain("The disk is full");
  expect(diskFull(new Error("plan.md:3: Handle ENOSPC: No space left on device"))).toBeNull();
});

test.skipIf(!fs.existsSync("/dev/full"))(
  "git's lack of room is told from a name that speaks of it",
  async ({ project }) => {
    project.create("");
    const faultOf = (...args) =>
      new Git(project.repo, project.env).run(args).then(() => "none", diskFull);
    expect(await faultOf("archive", "--output=/dev/full", "HEAD")).toContain("The disk is full");
    expect(await faultOf("add", "ENOSPC: No space left on device")).toBeNull();
  },
);

test("a run completes only with a sweep of its very tip and all of its checks", () => {
  const state = {
    ...emptyState({}, EMPTY_PLAN),
    tip: "new",
    options: { checks: ["a"], finalChecks: ["b"] },
  };
  const after = (swept) => conclude({ ...state, swept }, null).state;
  expect(
    [null, { tip: "old", checks: ["a", "b"] }, { tip: "new", checks: ["a"] }].map(after),
  ).toEqual(["failed", "failed", "failed"]);
  expect(after({ tip: "new", checks: ["a", "b"] })).toBe("completed");
});

test("a retry runs a failed check again on the same commit", async ({ project }) => {
  project.create(inOrder(item("a", 'accept: test -f "$NOTES/up"')));
  project.agent(
    `if [ $TRY = 2 ]; then raise up; fi; report '{"no_change":"It needs the service."}'`,
  );

  expect((await project.run()).exits(0).step("a").attempts).toBe(2);
});

test("a file too large to read is searched for conflict markers, and guarded whole", {
  tags: "slow",
}, async ({ project }) => {
  const manifest = (script) =>
    JSON.stringify({ scripts: { test: script }, padding: "x".repeat(3 * 2 ** 20) });
  project.create(
    sideBySide(item("marked"), item("clean"), item("faked", "accept: node check.cjs")),
    {
      "package.json": manifest("false"),
      "check.cjs": 'process.exit(require("./package.json").scripts.test === "true" ? 0 : 1);',
    },
  );
  project.agent(`if [ $STEP = faked ]; then sed 's/"false"/"true"/' package.json > next; mv next package.json; exit; fi
    yes 0123456789abcdef | head -n 1050000 > $STEP.txt
    if [ $STEP = marked ]; then echo '<<<<<<< HEAD' >> $STEP.txt; fi`);

  const run = (await project.run("--attempts", "1", "--check", "true")).exits(1);

  expect(run.states).toEqual(["failed", "completed", "input-required"]);
  expect(run.step("marked").reason).toContain("conflict markers in marked.txt");
});

test("work begun before the plan's background was edited is done again, and landed work is not", async ({
  project,
}) => {
  const plan = (rule) => `# Plan\n\n${rule}\n\n${inOrder(writes("a"), writes("b"))}`;
  project.create(plan("Use tabs."));
  project.agent(
    `case $STEP$TRY in b1) raise begun; wait_for edited;; b2) raise again; wait_for rewrapped;; esac; ${WRITE}`,
  );

  const running = project.run("--attempts", "1");
  await project.raised("begun");
  project.write({ "plan.md": plan("Use spaces.") });
  project.raise("edited");
  await project.raised("again");
  project.write({ "plan.md": plan("Use\nspaces.") });
  project.raise("rewrapped");
  (await running).exits(0);

  expect([project.starts(), project.onBranch("b.txt")]).toEqual([["a", "b", "b"], "2"]);
  expect(project.prompt("b", 2)).toContain("Use spaces.");
});
