import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { inOrder, test, until, WRITE, writes } from "../support/project.ts";

const URL = "https://github.test/team/app/pull/7";
const GH = `#!/bin/sh
cd "$NOTES"; echo "$*" >> gh-calls
test -e "gh-fails-$2" && { echo "HTTP 401: Bad credentials" >&2; exit 1; }
case "$2" in
  view) echo '{"owner": {"login": "team"}, "defaultBranchRef": {"name": "main"}}' ;;
  list) cat pulls 2>/dev/null || echo '[]' ;;
  create|edit) cat > body; echo "$GH_TOKEN" > gh-token; echo ${URL} ;;
esac`;

/** Gives the project a bare remote and a scripted gh. */
function onGitHub(project, plan = inOrder(writes("a"))) {
  const bare = path.join(project.dir, "remote.git");
  project.create(plan);
  project.agent(`echo "$GH_TOKEN" > "$NOTES/agent-token"; ${WRITE}`);
  project.git("init", "--quiet", "--bare", bare);
  project.git("remote", "add", "origin", bare);
  project.git("push", "--quiet", "origin", "main");
  fs.writeFileSync(path.join(project.bin, "gh"), GH, { mode: 0o755 });
  return {
    bare,
    tip: () => project.git("ls-remote", bare, "proctor/plan").split("\t")[0],
    /** Those since the last look that changed something. */
    calls() {
      const calls = project.note("gh-calls").match(/^pr (create|edit|ready).*/gm) ?? [];
      project.raise("gh-calls");
      return calls;
    },
    open(pull) {
      const stranger = {
        url: "elsewhere",
        isDraft: false,
        body: "",
        headRepositoryOwner: { login: "other" },
      };
      const own = { url: URL, headRepositoryOwner: { login: "Team" }, ...pull };
      fs.writeFileSync(path.join(project.notes, "pulls"), JSON.stringify([stranger, own]));
    },
  };
}

test("a pull request opens as a draft, becomes ready, and is a draft again after a fresh start", {
  tags: "slow",
}, async ({ project }) => {
  const github = onGitHub(
    project,
    `# Bill @octocat\n\n${inOrder(writes("a"), `${writes("b")} [approval]`)}`,
  );
  Object.assign(project.env, { GH_TOKEN: "for-gh-alone", CACHE_KEY: "proctor/plan" });
  const first = (await project.run("--pr")).exits(3).json;
  expect([first.pullRequest, github.tip()]).toEqual([URL, first.tip]);
  expect(github.calls()).toEqual([
    "pr create --head=proctor/plan --base=main --title=Bill @\u2060octocat --body-file=- --draft",
  ]);
  expect([project.note("gh-token"), project.note("agent-token")]).toEqual(["for-gh-alone\n", "\n"]);

  github.open({ isDraft: true, body: `A person's note\n${project.note("body")}` });
  (await project.proctor("approve", "b")).exits(0);
  expect((await project.run("--pr")).exits(0).json.tip).toBe(github.tip());
  expect(github.calls()).toEqual([`pr edit ${URL} --body-file=-`, `pr ready ${URL}`]);
  expect(project.note("body")).toMatch(/^A person's note\n.*2 landed/s);
  expect(project.note("body")).not.toContain("1 landed");

  github.open({ isDraft: false, body: project.note("body") });
  expect((await project.run("--pr", "--fresh")).exits(3).json.tip).toBe(github.tip());
  expect(github.calls()).toEqual([`pr ready ${URL} --undo`, `pr edit ${URL} --body-file=-`]);
});

test("whatever stands in the way is named before an agent starts", { tags: "slow" }, async ({
  project,
}) => {
  const github = onGitHub(project);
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
  project.raise("gh-fails-view");
  await refuses("Bad credentials");
  project.git("remote", "remove", "origin");
  await refuses("git remote add origin");
  fs.rmSync(path.join(project.bin, "gh"));
  project.env.PATH = project.bin;
  await refuses("gh, which is not on PATH");
  expect(project.starts()).toEqual([]);
});

test("a failed push loses nothing, and the same command finishes the job", {
  tags: "slow",
}, async ({ project }) => {
  const github = onGitHub(project);
  const hook = path.join(project.repo, ".git/hooks/pre-push");
  fs.mkdirSync(path.dirname(hook), { recursive: true });
  fs.writeFileSync(hook, "#!/bin/sh\necho 'not on a Friday' >&2; exit 1", { mode: 0o755 });
  const failed = (await project.run("--pr")).exits(1);
  expect(failed.stderr).toMatch(
    /was not pushed, and is safe here.*not on a Friday.*same command again/s,
  );
  expect(failed.json).toMatchObject({ state: "completed", pullRequest: null });

  fs.rmSync(hook);
  project.raise("gh-fails-create");
  expect((await project.run("--pr")).exits(1).stderr).toContain(
    "is on origin, but its pull request was not written",
  );
  fs.rmSync(path.join(project.notes, "gh-fails-create"));
  expect((await project.run("--pr")).exits(0).stderr).toContain(`Opened ${URL}, ready for review`);
  expect([project.starts(), github.tip()]).toEqual([["a"], failed.json.tip]);
});

test("commits that reach the remote during the run are not replaced", { tags: "slow" }, async ({
  project,
}) => {
  const github = onGitHub(project);
  project.agent(`raise working; wait_for pushed; ${WRITE}`);
  const run = project.run("--pr");
  await project.raised("working");
  const theirs = project.commit({ "theirs.txt": "" });
  project.git("push", "--quiet", "origin", "HEAD:refs/heads/proctor/plan");
  project.raise("pushed");
  expect((await run).exits(1).stderr).toContain("has commits that proctor did not push");
  expect([github.tip(), github.calls()]).toEqual([theirs, []]);
});

test("nothing is pushed when nothing has landed", async ({ project }) => {
  const github = onGitHub(project, inOrder(`${writes("a")} [approval]`));
  project.commit({ "unpushed.txt": "" });
  expect((await project.run("--pr")).exits(3).stderr).toMatch(
    /1 commit of yours that origin\/main lacks.*nothing was pushed/s,
  );
  expect([github.tip(), github.calls()]).toEqual(["", []]);
});

test("a detached run opens one too, from a fork", { tags: "slow" }, async ({ project }) => {
  const github = onGitHub(project);
  project.git("config", `url.${github.bare}.insteadOf`, "git@github.test:buyer/app.git");
  project.git("remote", "set-url", "origin", "git@github.test:buyer/app.git");
  const [, log] = (await project.run("--pr", "--detach"))
    .exits(0)
    .stderr.match(/progress goes to (.*)/);
  await until(() => fs.readFileSync(log, "utf8").includes(`Opened ${URL}`));
  expect(github.calls()).toEqual([
    expect.stringMatching(/--head=buyer:proctor\/plan --base=main .* --body-file=-$/),
  ]);
});

test("proctor.toml can ask for one, and --no-pr wins", { tags: "slow" }, async ({ project }) => {
  const github = onGitHub(project);
  project.write({ "proctor.toml": "pr = true\n" });
  (await project.run("--no-pr")).exits(0);
  expect([github.tip(), project.note("gh-calls")]).toEqual(["", null]);
  expect((await project.run()).exits(0).json).toMatchObject({
    pullRequest: URL,
    tip: github.tip(),
  });
});

test("Ctrl-C pushes nothing", { tags: "slow" }, async ({ project }) => {
  const github = onGitHub(project, inOrder(writes("a"), writes("b")));
  project.agent(`test $STEP = b && raise working && wait_for never; ${WRITE}`);
  const run = project.run("--pr");
  await project.raised("working");
  run.child.kill("SIGINT");
  expect((await run).exits(130).states[0]).toBe("completed");
  expect([github.tip(), github.calls()]).toEqual(["", []]);
});
