import path from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { flawInReceipt, readReceipt, withReceipt } from "../../src/verify/receipt.ts";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

test("any receipt reads back as it was written, whatever the message before it claims", () => {
  const pieces = [
    "\n",
    "\n\n",
    "\r",
    " ",
    '"',
    "\\",
    "\u2028",
    "é",
    "a",
    "Proctor-Check: x",
    "Signed-off-by: A",
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces) });
  const receipt = fc.record({
    run: text,
    step: text,
    attempt: fc.nat(),
    agent: text,
    checks: fc.array(text.map((command) => ({ kind: "command", command }))),
    red: fc.array(text),
    setup: fc.option(text),
  });
  fc.assert(
    fc.property(text, receipt, (message, written) => {
      expect(readReceipt(withReceipt(message, written))).toEqual(written);
      expect(flawInReceipt(withReceipt(message, written))).toBeNull();
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a receipt holds the step, agent, commit, checks, grade, guarded files, approvals and cost", async ({
  project,
}) => {
  project.create(inOrder(item("two", "accept: grep -q 2 value", "accept-file: value")), {
    value: "1\n",
    "test/value.sh": "grep -q 1 value\n",
  });
  project.agent(
    `echo $((4 - TRY)) > value; echo "grep -q 2 value" > test/value.sh; report '{"cost_usd":0.25}'`,
  );
  const note = () => JSON.parse(project.git("notes", "--ref=proctor", "show", "proctor/plan"));

  const { json } = (await project.run("--check", "sh test/value.sh")).exits(3);

  expect(project.git("log", "-1", "--format=%(trailers)", "proctor/plan").split("\n")).toEqual([
    `Proctor-Run: ${json.run}`,
    "Proctor-Step: two",
    "Proctor-Attempt: 2",
    "Proctor-Agent: command",
    "Proctor-Check: grep -q 2 value",
    "Proctor-File: value",
    "Proctor-Check: sh test/value.sh",
  ]);
  const ran = (check) => ({
    check,
    passed: true,
    exitCode: 0,
    durationMs: expect.any(Number),
    flaky: false,
  });
  expect(note()).toEqual({
    run: json.run,
    step: "two",
    attempt: 2,
    agent: "command",
    commit: json.tip,
    grade: "checked",
    reviewed: false,
    proof: "check",
    proofNote: null,
    proofPending: false,
    doubts: [],
    checks: [
      ran("grep -q 2 value"),
      expect.objectContaining({ exitCode: null }),
      ran("sh test/value.sh"),
    ],
    guardedFiles: [{ path: "test/value.sh", status: "review" }],
    approvals: [],
    costUsd: 0.5,
    tokens: null,
  });

  (await project.proctor("review")).exits(0);
  (await project.proctor("approve", "two")).exits(0);
  expect(note().approvals).toEqual(["edit to test/value.sh"]);
});

test("audit needs only a clone, says first what it runs, and names each commit that does not hold", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a", "accept: test -f ready"), writes("b")), {
    ".gitignore": "ready\n",
  });
  project.agent(WRITE);
  const run = (await project.run("--setup", "touch ready")).exits(0);
  project.git("switch", "--quiet", "--create", "tampered", "proctor/plan");
  project.git("rm", "--quiet", "b.txt");
  project.git("commit", "--quiet", "--amend", "--no-edit", "--allow-empty");
  const amended = project.git("rev-parse", "HEAD");
  const unverified = project.commit({ extra: "" });
  project.git("switch", "--quiet", "main");
  const cloned = (name, ...flags) => {
    const cwd = path.join(project.dir, name);
    project.git("clone", "--quiet", ...flags, `file://${project.repo}`, cwd);
    return (...args) =>
      project.start(["audit", ...args], { cwd, env: { PROCTOR_HOME: `${cwd}-store` } });
  };
  const audit = cloned("clone", "--branch=proctor/plan");

  const passed = (await audit("--base", "main")).exits(0);
  expect(passed.stdout).toMatch(
    /^This runs .*no sandbox.*\n {2}touch ready\n {2}test -f a\.txt\n.*Passed: 2 commits/s,
  );
  expect((await audit()).exits(2).stderr).toContain("say where it starts with --base");

  const failed = (await audit("tampered", "--base=main", "--json")).exits(1);
  expect(failed.json.commits).toMatchObject([
    { commit: run.step("a").commit, step: "a", fault: null },
    { commit: amended, step: "b", fault: "The check `test -f b.txt` exited 1." },
    { commit: unverified, step: null, fault: expect.stringContaining("no receipt") },
  ]);
  for (const commit of [amended, unverified]) expect(failed.stderr).toContain(commit.slice(0, 7));

  const own = (
    await project.proctor("audit", "--check", "cat b.txt", "--setup", ": > ready")
  ).exits(1);
  expect(own.stdout).toMatch(/: > ready.*b\.txt: No such file/s);
  expect(own.stdout).toContain(`Failed: 1 of 2 commits, first ${run.step("a").commit.slice(0, 7)}`);
  expect(own.stdout).not.toContain("touch ready");

  const shallow = cloned("shallow", "--depth=1", "--no-single-branch");
  expect((await shallow("proctor/plan", "--base=main")).exits(2).stderr).toContain(
    "git fetch --unshallow",
  );
});

test("a tests-first commit passes by its receipt, which cannot excuse the auditor's own check", {
  tags: "slow",
}, async ({ project }) => {
  const suite = 'for file in test/*.sh; do sh "$file" || exit 1; done';
  project.create(inOrder(item("tests"), item("code")), { "test/old.sh": "true\n" });
  project.agent(
    `case $STEP in tests) echo "test -f code.txt" > test/new.sh;; code) ${WRITE};; esac`,
  );
  const run = (await project.run("--check", suite)).exits(0);

  expect((await project.proctor("audit")).exits(0).stdout).toContain("known to be red");
  const strict = (await project.proctor("audit", "--check", suite)).exits(1);
  expect(strict.stdout).toContain(
    `Failed: 1 of 2 commits, first ${run.step("tests").commit.slice(0, 7)}`,
  );
});

const RECEIPT = {
  run: "r",
  step: "a",
  attempt: 1,
  agent: "x",
  checks: [{ kind: "command", command: "false" }],
  red: [],
  setup: null,
};

test("a paragraph that lists many typed fields is not taken for trailers", () => {
  const text = `Title\n\n${"field: string, ".repeat(200)}\nand nothing else`;
  expect(withReceipt(text, RECEIPT)).toContain("and nothing else\n\nProctor-Run: r");
});

test.for([
  ["Check: false", "Check:false"],
  ["Check: false", "Chek: false"],
  ["Check: false", 'Check: "false'],
  ["Check: false", "Check: true\n  && false"],
  ["Attempt: 1", "Attempt: one"],
  ["Proctor-Agent: x\n", ""],
  ["Step: a", "Step: a\nProctor-Step: b"],
  ["Title", "Title\n\nProctor-Check: of a squashed commit"],
])("a receipt with %j changed to %j is flawed", ([from, to]) => {
  expect(flawInReceipt(withReceipt("Title", RECEIPT).replace(from, to))).toContain(
    "cannot be read",
  );
});

test("audit fails a receipt whose check it cannot read, and accepts a later sign-off", {
  tags: "slow",
}, async ({ project }) => {
  project.create("");
  const commit = (message) => project.git("commit", "--allow-empty", "--signoff", "-m", message);
  commit(withReceipt("Whole", { ...RECEIPT, checks: [] }));
  commit(withReceipt("Mangled", RECEIPT).replace("Check: ", "Check:"));

  const { commits } = (await project.proctor("audit", "--base", project.base, "--json")).exits(
    1,
  ).json;

  expect(commits.map(({ fault }) => fault)).toEqual([
    null,
    expect.stringContaining("Proctor-Check:false"),
  ]);
});
