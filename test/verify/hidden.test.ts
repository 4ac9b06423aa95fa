// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { describeCheck } from "../../src/plan/plan.ts";
import { parsePlan } from "../../src/plan/read.ts";
import { conceal } from "../../src/verify/conceal.ts";
import { seatbelt } from "../../src/worktree/sandbox/seatbelt.ts";
import { confined, needSandbox } from "../sandbox/support.ts";
import { bytesUnder, inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";

const HIDDEN = { ".gitignore": "exam/\n", "proctor.toml": 'hidden = ["exam"]\n' };
const EXAM = `const { test } = require("node:test"), assert = require("node:assert");
test("a passing case", () => console.log("printed-secret"));
test("a large number", () => assert.equal(require("../double.js")(41170), 82340));
`;

test("a step's text and its checks' descriptions never hold a hidden command", () => {
  const stepOf = (text) => parsePlan(`## Work\n\n1. ${text}\n`).steps[0];
  for (const text of [
    "Do it `accept-hidden: run secret` `accept: make`",
    "Do it `` Accept-Hidden: run `secret` `` `accept: make`",
    "Do it `accept-hidden: run\n   secret` `accept: make`",
    "Do it, with a stray ` here\n   - `accept-hidden: run secret`\n   - `accept: make`",
  ]) {
    const step = stepOf(text);
    expect(step.checks[0]).toMatchObject({
      hidden: true,
      command: expect.stringMatching(/secret/),
    });
    expect(step.text).toContain("`accept: make`");
    expect([step.title, step.text, ...step.checks.map(describeCheck)].join()).not.toMatch(/secret/);
  }
  expect(stepOf("Do `accept-hidden: x`").fingerprint).not.toBe(
    stepOf("Do `accept: x`").fingerprint,
  );
  expect(() => stepOf("Do `accept-hiden: x`")).toThrow(/one slip away from `accept-hidden:`/);
  expect(() => stepOf("Do `accept-hidden:`")).toThrow(/is empty/);
});

test("gates get no output of a hidden check, and no hidden test's name but a failing one's", async () => {
  const run = {
    ...{ fault: "exited 42", exitCode: 42, timedOut: false, durationMs: 1, output: "secret" },
    tests: new Map(Object.entries({ "secret case": "passed", broken: "failed", open: "passed" })),
    testFiles: new Map(Object.entries({ "secret case": "secret.js", open: "open.js" })),
    failedTests: ["broken"],
  };
  const objects = { info: async (name) => (name === "tip:open.js" ? {} : null) };

  const { tests, testFiles, ...rest } = await conceal(run, "tip", objects);

  expect(rest).toMatchObject({ fault: "failed", output: "1 test failed:\nbroken" });
  expect([...tests.values()]).toEqual(["passed", "failed", "passed"]);
  expect(tests.get("open")).toBe("passed");
  expect(JSON.stringify([rest, [...tests], [...testFiles]])).not.toContain("secret");
});

test("a hidden check refuses a special case, and only a person who asks sees why", async ({
  project,
}) => {
  const absent = 'test ! -e exam || touch "$NOTES/found"';
  project.create("", { ...HIDDEN, "double.js": "", ".gitignore": "exam/\nplan.md\n" });
  project.write({
    "plan.md": inOrder(item("a", "accept-hidden: node --test exam/x.test.js # private-word")),
    "exam/x.test.js": EXAM,
  });
  project.agent(`${absent}
    if [ $TRY = 1 ]; then body=4; else body='n * 2'; fi; echo "module.exports = (n) => $body" > double.js`);

  const run = (await project.run("--check", absent, "--setup", absent)).exits(0);

  expect(run.step("a")).toMatchObject({ attempts: 2, grade: "checked" });
  expect(project.note("found")).toBeNull();
  expect(project.prompt("a", 2)).toMatch(/The hidden check \w{8} failed\..*a large number/s);
  const shown = [
    run.all,
    bytesUnder(project.notes),
    project.git("cat-file", "--batch-all-objects", "--batch"),
    (await project.proctor("report")).stdout,
    (await project.proctor("log", "a")).stdout,
  ];
  expect(shown.join()).not.toMatch(/\b82340\b|printed-secret|a passing case|private-word/);
  expect(bytesUnder(project.env.PROCTOR_HOME)).not.toMatch(/== 82340|printed-secret/);

  const asked = await project.proctor("log", "a", "--attempt", "1", "--hidden");
  expect(asked.exits(0).stdout).toMatch(/exited 1 on.*private-word.*82340/s);
});

test("`audit` and `sync` run a hidden check again where they can, and say where they cannot", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("a", "accept-hidden: sh exam/run")), HIDDEN);
  project.write({ "exam/run": "test -f a.txt && test ! -f spoiler" });
  project.agent(WRITE);
  (await project.run()).exits(0);
  const audit = async (code) => (await project.proctor("audit")).exits(code).stdout;

  expect(await audit(0)).toMatch(/Build a +1 check.*pass again\./s);
  project.commit({ spoiler: "" });
  expect((await project.proctor("sync")).exits(1).stdout).toMatch(/hidden check \w+ failed on the/);
  project.write({ "exam/run": "false" });
  expect(await audit(1)).toMatch(/hidden check \w+ failed/);

  fs.rmSync(path.join(project.repo, "exam"), { recursive: true });
  expect(await audit(0)).toMatch(/not run: hidden check.*except for 1 hidden check/s);
  expect((await project.proctor("sync")).exits(2).stderr).toContain('"exam", which is missing');
});

test("a hidden test that a step stops running waits for review, unnamed, until it runs again", {
  tags: "slow",
}, async ({ project }) => {
  const exam = `const { test } = require("node:test"), fs = require("node:fs");
    test("always", () => {});
    test("secret case", { skip: fs.existsSync("off") }, () => {});`;
  project.create(inOrder(item("a", "accept-hidden: node --test exam/x.test.js")), HIDDEN);
  project.write({ "exam/x.test.js": exam });
  project.agent("if [ $STEP = a ]; then touch off; else rm off; fi");

  (await project.run()).exits(3);
  const { stdout } = await project.proctor("review");
  expect(stdout).toMatch(/no longer runs: hidden test \w+/);
  expect(stdout).not.toContain("secret case");

  fs.appendFileSync(path.join(project.repo, "plan.md"), `1. ${item("b")}\n`);
  (await project.run()).exits(0);
});

test("a hidden check that passes at the base proves nothing", async ({ project }) => {
  project.create(inOrder(item("a", "accept-hidden: test -f exam/key")), HIDDEN);
  project.write({ "exam/key": "" });
  project.agent(WRITE);

  expect((await project.run()).exits(0).step("a")).toMatchObject({ grade: "suite", proof: "none" });
});

test("hidden files that an agent could read, or that are missing, stop the run at once", async ({
  project,
}) => {
  project.create(inOrder(item("a", "accept-hidden: true")), { ...HIDDEN, "test/a.js": "" });
  project.write({ "exam/key": "", "test/b.js": "" });
  for (const [settings, message, ...flags] of [
    ['hidden = ["test/"]', "covers test/a.js, which git tracks"],
    ['hidden = ["test/*.js"]', "covers test/a.js, which git tracks"],
    ['hidden = ["exam"]\ncopy = ["exam/k*"]', "`hidden` and `copy` both cover exam"],
    ['hidden = ["gone"]', '"gone", which is missing'],
    ['hidden = ["../notes"]', "not among the repository's files"],
    ["", "run it without --verifiers", "--verifiers"],
  ]) {
    project.write({ "proctor.toml": settings });
    expect((await project.run(...flags)).exits(2).all).toContain(message);
  }
  expect([project.starts(), project.git("branch", "--list", "proctor/*")]).toEqual([[], ""]);
});

test("the sandbox hides the files, in the checkout and in a hidden check's worktree", async ({
  project,
  skip,
}) => {
  needSandbox(project, skip);
  const { repo } = project;
  const probe = `sh ${path.join(project.dir, "probe.sh")}`;
  fs.writeFileSync(
    path.join(project.dir, "probe.sh"),
    `cat ${repo}/exam/key ${repo}/key.hidden $(cat "$NOTES/copy") ${repo}/open >> "$NOTES/$1" 2>/dev/null; true`,
  );
  const exam = `cat exam/key key.hidden > $NOTES/hidden; echo $PWD/exam/key > $NOTES/copy; until test -e $NOTES/probed; do sleep 0.05; done; test -f a.txt`;
  project.create(sideBySide(writes("a", `accept-hidden: ${exam}`)), {
    ".gitignore": "exam/\n*.hidden\n",
    "proctor.toml": 'hidden = ["exam", "*.hidden"]\n',
    open: "open\n",
  });
  project.write({ "exam/key": "secret\n", "key.hidden": "secret\n" });
  project.agent(`wait_for copy; ${probe} agent; raise probed; ${WRITE}`);

  const flags = ["--verify-jobs", "3", "--setup", `${probe} setup`, "--check", `${probe} check`];
  (await project.run(...confined(project), ...flags)).exits(0);

  expect(project.note("hidden")).toBe("secret\nsecret\n");
  for (const role of ["agent", "check", "setup"])
    expect(project.note(role), role).toMatch(/^(open\n)+$/);
});

test("Seatbelt's rule for a hidden path comes after, and so overrides, the checkout's", () => {
  const rules = [
    { path: "/repo/exam", access: "hidden" },
    { path: "/repo", access: "read" },
  ];
  const { args } = seatbelt.wrap(
    { command: "true", args: [], env: {} },
    { rules, state: [], temporary: "/t" },
  );
  expect(args[1]).toMatch(
    /allow file-read-data \(subpath "\/repo"\).*deny file-read-data \(subpath "\/repo\/exam"\)/s,
  );
});
