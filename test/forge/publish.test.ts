// @module-tag slow
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect } from "vitest";
import { forgeOf } from "../support/forge.ts";
import { giteaForFile } from "../support/gitea.ts";
import { onGitHub } from "../support/github.ts";
import { inOrder, test as projectTest, ROOT, until, WRITE, writes } from "../support/project.ts";

const URL = "http://github.localhost/owner/app/pull/1";

const test = projectTest.extend({
  async github({ project, skip, onTestFinished }, use) {
    project.create(inOrder(writes("a")));
    project.agent(WRITE);
    await use(await onGitHub({ skip, onTestFinished }, project));
  },
});

const tipOn = (github) => github.git("rev-parse", "--verify", "-q", "proctor/plan").stdout.trim();

describe.for([
  ["gitea", giteaForFile()],
  ["github", onGitHub],
])("on %s", ([name, host]) => {
  test("a pull request opens as a draft, becomes ready, and is a draft after a fresh start", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    const plan = `# Bill @octocat\n\n${inOrder(writes("a"), `${writes("b")} [approval]`)}`;
    project.create(plan, { "proctor.toml": `forge = "${name}"` });
    project.agent(WRITE);
    await host({ skip, onTestFinished }, project);
    project.env.CACHE_KEY = "proctor/plan"; // The report masks it, but the push must not.
    const forge = await forgeOf(project);
    async function pullAt({ tip }) {
      await until(async () => (await forge.pull(1)).head === tip, 200);
      return forge.pull(1);
    }

    const first = (await project.run("--pr")).exits(3).json;
    const draft = await pullAt(first);
    const title = "Bill @\u2060octocat";
    expect(draft).toMatchObject({ url: first.pullRequest, isDraft: true, base: "main", title });

    await forge.updatePull(1, { body: `A person's note\n${draft.body}` });
    (await project.proctor("approve", "b")).exits(0);
    const ready = await pullAt((await project.run("--pr")).exits(0).json);
    expect(ready).toMatchObject({ isDraft: false, title });
    expect(ready.body).toMatch(/^A person's note\n.*2 landed/s);
    expect(ready.body).not.toContain("1 landed");

    const fresh = await pullAt((await project.run("--pr", "--fresh")).exits(3).json);
    expect(fresh.isDraft).toBe(true);
  });
});

test("whatever stands in the way is named before an agent starts", async ({ project, github }) => {
  const refuses = async (message, ...flags) =>
    expect((await project.run("--pr", ...flags)).exits(2).stderr).toContain(message);
  project.git(
    "push",
    "--quiet",
    "origin",
    `${project.git("commit-tree", "-m", "Theirs", "HEAD^{tree}")}:refs/heads/proctor/plan`,
  );
  await refuses("has commits that proctor did not push", "--detach");
  project.git("switch", "--quiet", "--detach");
  await refuses("push straight to main", "--branch", "main");
  fs.rmSync(github.bare, { recursive: true });
  await refuses("cannot push to origin");
  project.env.GH_TOKEN = "a-token-that-has-expired";
  await refuses("Bad credentials");
  delete project.env.GH_TOKEN;
  await refuses("gh auth login");
  fs.rmSync(path.join(project.bin, "gh"));
  project.env.PATH = project.bin;
  await refuses("gh, which is not on PATH");
  project.write({ "proctor.toml": 'forge = "gitea"' });
  await refuses("GITEA_TOKEN holds no token");
  project.git("remote", "remove", "origin");
  await refuses("git remote add origin");
  expect(project.starts()).toEqual([]);
});

test("a failed push loses nothing, and the same command finishes the job", async ({
  project,
  github,
}) => {
  const hook = path.join(project.repo, ".git/hooks/pre-push");
  fs.mkdirSync(path.dirname(hook), { recursive: true });
  fs.writeFileSync(hook, "#!/bin/sh\necho 'not on a Friday' >&2; exit 1", { mode: 0o755 });
  const failed = (await project.run("--pr")).exits(1);
  expect(failed.stderr).toMatch(
    /was not pushed, and is safe here.*not on a Friday.*same command again/s,
  );
  expect(failed.json).toMatchObject({ state: "completed", pullRequest: null });

  fs.rmSync(hook);
  github.server.interrupt(/^POST .*pulls$/, { status: 502 });
  expect((await project.run("--pr")).exits(1).stderr).toContain(
    "is on origin, but its pull request was not written",
  );
  // This time the pull request is opened, and only the answer is lost.
  github.server.interrupt(/^POST .*pulls$/, { status: 502 }, { isDone: true });
  expect((await project.run("--pr")).exits(0).stderr).toContain(`Opened ${URL}, ready for review`);
  expect([project.starts(), tipOn(github)]).toEqual([["a"], failed.json.tip]);
  expect(github.items).toHaveLength(1);
});

test("a status that meets an outage fails the command, and one that is forbidden is a warning", async ({
  project,
  github,
}) => {
  github.server.interrupt(/^POST .*statuses/, { status: 502 });
  expect((await project.run("--pr")).exits(1).stderr).toContain("same command again");
  github.server.interrupt(/^POST .*statuses/, { status: 403 });
  expect((await project.run("--pr")).exits(0).stderr).toMatch(/Opened .*\n! .* could not be set/);
});

test("commits that reach the remote during the run are not replaced", async ({
  project,
  github,
}) => {
  project.agent(`raise working; wait_for pushed; ${WRITE}`);
  const run = project.run("--pr");
  await project.raised("working");
  const theirs = project.commit({ "theirs.txt": "" });
  project.git("push", "--quiet", "origin", "HEAD:refs/heads/proctor/plan");
  project.raise("pushed");
  expect((await run).exits(1).stderr).toContain("has commits that proctor did not push");
  expect([tipOn(github), github.items]).toEqual([theirs, []]);
});

test("nothing is pushed when nothing has landed", async ({ project, github }) => {
  project.commit({ "plan.md": inOrder(`${writes("a")} [approval]`) });
  project.git("push", "--quiet");
  project.commit({ "unpushed.txt": "" });
  expect((await project.run("--pr")).exits(3).stderr).toMatch(
    /1 commit of yours that origin\/main lacks.*nothing was pushed/s,
  );
  expect([tipOn(github), github.items]).toEqual(["", []]);
});

test.for([
  ["a person's fork", "buyer/app", { head: "buyer:proctor/plan" }],
  [
    "a fork in the same organisation",
    "owner/fork",
    { head: "proctor/plan", head_repo: "owner/fork" },
  ],
])("a detached run opens one too, from %s", async ([, fork, from], { project, github }) => {
  const url = `git@github.localhost:${fork}.git`;
  github.otherNames[fork] = fork;
  project.git("remote", "rename", "origin", "upstream");
  project.git("remote", "add", "origin", url);
  project.git("config", "--add", `url.${github.bare}.pushInsteadOf`, url);
  const [, log] = (await project.run("--pr", "--detach"))
    .exits(0)
    .stderr.match(/progress goes to (.*)/);
  await until(() => fs.readFileSync(log, "utf8").includes(`Opened ${URL}`));
  expect(github.server.requests.at(-1).body).toMatchObject({ ...from, base: "main" });
  expect((await project.run("--pr")).exits(0).stderr).toContain(`Updated ${URL}`);
});

test("a transferred repository is not taken for a fork", async ({ project, github }) => {
  github.rename("app", "company");
  project.git("switch", "--quiet", "--create", "release");
  project.git("push", "--quiet", "origin", "release");
  (await project.run("--pr")).exits(0);
  expect(github.items).toMatchObject([{ source: "company/app", base: "release" }]);
});

test("the library pushes when it is asked to, and says when it was not", async ({
  project,
  github,
}) => {
  project.write({ "proctor.toml": `pr = true\nagent-cmd = "${project.agentCommand}"` });
  async function runPlan(options) {
    const code = `require("${ROOT}/dist/index.cjs").runPlan("plan.md", ${JSON.stringify(options)})
      .then((result) => console.log(JSON.stringify(result)))`;
    const place = { cwd: project.repo, env: project.env };
    return JSON.parse((await promisify(execFile)(process.execPath, ["-e", code], place)).stdout);
  }
  expect((await runPlan({})).warnings).toContainEqual(expect.stringContaining("nothing is pushed"));
  expect(tipOn(github)).toBe("");
  github.server.interrupt(/^POST .*pulls$/, { status: 422 });
  const failed = await runPlan({ pr: true });
  expect([failed.pullRequest, failed.warnings.at(-1)]).toEqual([
    null,
    expect.stringContaining("422"),
  ]);
  expect(await runPlan({ pr: true })).toMatchObject({ pullRequest: URL, tip: failed.tip });
  expect(github.items).toHaveLength(1);
});

test("proctor.toml can ask for one, and --no-pr wins", async ({ project, github }) => {
  project.write({ "proctor.toml": "pr = true\n" });
  (await project.run("--no-pr")).exits(0);
  expect([tipOn(github), github.server.requests]).toEqual(["", []]);
  expect((await project.run()).exits(0).json).toMatchObject({
    pullRequest: URL,
    tip: tipOn(github),
  });
});

test("Ctrl-C pushes nothing", async ({ project, github }) => {
  project.commit({ "plan.md": inOrder(writes("a"), writes("b")) });
  project.git("push", "--quiet");
  project.agent(`test $STEP = b && raise working && wait_for never; ${WRITE}`);
  const run = project.run("--pr");
  await project.raised("working");
  run.child.kill("SIGINT");
  expect((await run).exits(130).states[0]).toBe("completed");
  expect([tipOn(github), github.items]).toEqual(["", []]);
});
