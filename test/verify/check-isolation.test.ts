import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect } from "vitest";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

const FILES = {
  "src/rate.js": "module.exports = 20;\n",
  "test/rate.test.js": 'require("node:assert").equal(require("../src/rate.js"), 20);\n',
};

function withoutNamespaces(project) {
  fs.writeFileSync(`${project.bin}/unshare`, "#!/bin/sh\nexit 1\n", { mode: 0o755 });
}

async function expectStop(project, run, evidence) {
  const { stderr } = (await run).exits(2);
  expect(stderr).toContain(`reads your checkout (${project.repo})`);
  expect(stderr).toContain(evidence);
  expect(project.starts()).toEqual([]);
  expect(project.git("status", "--porcelain")).toBe("");
}

test("a check that reaches the checkout by a link stops the run, even if another part notices", async ({
  project,
}) => {
  project.create(inOrder(writes("a")), FILES);
  withoutNamespaces(project);
  fs.symlinkSync(project.repo, `${project.notes}/link`);
  project.agent(WRITE);
  const run = project.run("--check", 'node "$NOTES/link/test/rate.test.js" && node src/rate.js');
  await expectStop(project, run, "Node loaded src/rate.js");
});

test("a step's own check that goes to the checkout stops the run", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(item("a", `accept: cd ${project.repo} && grep -q 20 src/rate.js`)), FILES);
  withoutNamespaces(project);
  project.agent(WRITE);
  await expectStop(project, project.run(), "runs there");
});

test("with a mount namespace, a read that leaves no trace is found too", { tags: "slow" }, async ({
  project,
  skip,
}) => {
  if (spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status !== 0)
    skip("no user namespaces here");
  project.create(inOrder(writes("a")), FILES);
  project.agent(WRITE);
  const source = '"$NOTES/../repo/src/rate.js"';
  await expectStop(project, project.run("--check", `grep -q 20 ${source}`), "when, and only when");
  await expectStop(project, project.run("--check", `cat ${source}; false`), "printed a line");
});

test("a check that reads no source earns a warning, and a sound or a failing one does not", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")), FILES);
  project.agent(WRITE);
  const checks = [`test -d ${project.repo}`, "node test/rate.test.js", "test -f a.txt"];
  const run = (await project.run(...checks.flatMap((check) => ["--check", check]))).exits(0);
  expect(run.json.warnings.filter((text) => text.includes("spoiled"))).toEqual([
    expect.stringContaining(checks[0]),
  ]);
});

test("in a large project, a check that misses the spoiled sample is tried with all of it spoiled", {
  tags: "slow",
}, async ({ project }) => {
  const files = Array.from({ length: 2100 }, (_, i) => [`src/f${1000 + i}.js`, ""]);
  project.create(inOrder(writes("a")), Object.fromEntries(files));
  withoutNamespaces(project);
  project.agent(WRITE);
  const count = (note) => `cat src/* | grep -c spoiled >> "$NOTES/${note}"`;
  const checks = [`${count("near")}; node src/f1000.js`, `${count("far")}; node src/f2501.js`];
  const run = (await project.run(...checks.flatMap((check) => ["--check", check]))).exits(0);
  expect(run.json.warnings.filter((text) => text.includes("spoiled"))).toEqual([]);
  const spoiledIn = (note) => project.note(note).split("\n").map(Number).filter(Boolean);
  expect([spoiledIn("near"), spoiledIn("far")]).toEqual([[1550], [1550, 2100]]);
});

test("set-up never sees the spoiled source", { tags: "slow" }, async ({ project }) => {
  project.create(inOrder(writes("a")), FILES);
  project.agent(WRITE);
  (
    await project.run(
      "--setup",
      'cat src/*.js >> "$NOTES/seen"',
      "--check",
      "node test/rate.test.js",
    )
  ).exits(0);
  expect(project.note("seen").replaceAll(FILES["src/rate.js"], "")).toBe("");
});

test("doctor makes the same experiment", { tags: "slow" }, async ({ project }) => {
  const isolation = async (check) => {
    project.commit({ "proctor.toml": `check = ${JSON.stringify([check])}\n` });
    return (await project.proctor("doctor", "--json")).json.findings.find(
      ({ topic }) => topic === "isolation",
    ).status;
  };
  project.create("", FILES);
  expect(await isolation("node test/rate.test.js")).toBe("ok");
  expect(await isolation("true")).toBe("warning");
  expect(await isolation(`node ${project.repo}/test/rate.test.js`)).toBe("problem");
});
