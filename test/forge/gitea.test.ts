/**
 * What only Gitea has, and how its client behaves when a server does not.
 * @module-tag slow
 */
import { once } from "node:events";
import http from "node:http";
import { expect, onTestFinished } from "vitest";
import { forgeOf, openedPull } from "../support/forge.ts";
import { giteaForFile } from "../support/gitea.ts";
import { test, until } from "../support/project.ts";

const onGitea = giteaForFile();
const TOKEN = "a-token-for-this-server";
const REPOSITORY = { full_name: "owner/app", html_url: "", default_branch: "main" };

async function listen(answer) {
  const server = http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A forge on a server that knows the repository, and leaves every other request to `answer`. */
async function forgeAnswering(project, answer) {
  const url = await listen((request, response) =>
    request.url.endsWith("/app")
      ? response.end(JSON.stringify(REPOSITORY))
      : answer(request, response),
  );
  project.create("");
  project.git("remote", "add", "origin", `${url}/owner/app`);
  project.env.GITEA_TOKEN = TOKEN;
  return forgeOf(project);
}

test("GITEA_URL gives the address of an ssh remote's server", async ({ project, skip }) => {
  project.create("");
  const gitea = await onGitea({ skip }, project);
  project.git("remote", "set-url", "origin", `ssh://git@127.0.0.1/${gitea.name}.git`);
  const forge = await forgeOf(project, { env: { GITEA_URL: `${gitea.server.url}/` } });
  expect(forge.repository.url).toBe(gitea.url);
});

test("a pull request from a fork goes to upstream", async ({ project, skip }) => {
  project.create("");
  const gitea = await onGitea({ skip }, project);
  const own = await openedPull(project, await forgeOf(project));
  const fork = await gitea.api("stranger", "POST", "/forks", {});
  project.git("remote", "rename", "origin", "upstream");
  project.git("remote", "add", "origin", fork.clone_url);
  project.env.GITEA_TOKEN = gitea.server.tokens.stranger;
  const forge = await forgeOf(project);
  expect(await forge.findPull("work/one")).toBeNull();
  const { number } = await forge.openPull(own);
  expect(await forge.findPull("work/one")).toMatchObject({ url: `${gitea.url}/pulls/${number}` });
});

test("in a private repository, an edit shows with no editor", async ({ project, skip }) => {
  project.create("");
  const gitea = await onGitea({ skip }, project, { isPrivate: true });
  const forge = await forgeOf(project);
  const number = await gitea.openIssue("maintainer", "Title");
  await gitea.label("owner", number, "agent");
  const before = await forge.history(number, "agent");
  await until(() => Date.now() >= before.edited.at + 1000);
  await gitea.editIssue("maintainer", number, { body: "Changed" });
  const { labelled, edited } = await forge.history(number, "agent");
  expect([edited.by, edited.at > labelled.at]).toEqual([null, true]);
});

test("in an organisation, a reader is never said to have the right to push", async ({
  project,
  skip,
}) => {
  project.create("");
  const gitea = await onGitea({ skip }, project);
  const { server } = gitea;
  await server.api("owner", "POST", "/orgs", { username: "company" });
  await gitea.api("owner", "POST", "/transfer", { new_owner: "company" });
  for (const [user, level] of Object.entries({ stranger: "read", maintainer: "write" })) {
    const units_map = { "repo.code": level, "repo.pulls": level };
    const team = { name: level, permission: level, units_map, includes_all_repositories: true };
    const { id } = await server.api("owner", "POST", "/orgs/company/teams", team);
    await server.api("owner", "PUT", `/teams/${id}/members/${user}`);
  }
  const forge = await forgeOf(project);
  expect([await forge.mayPush("maintainer"), await forge.mayPush("stranger")]).toEqual([
    true,
    false,
  ]);
  const second = await forgeOf(project, { env: { GITEA_TOKEN: server.tokens.maintainer } });
  await expect(second.mayPush("stranger")).rejects.toMatchObject({ kind: "forbidden" });
});

test("a failed job of Gitea Actions comes with its log", async ({ project, skip }) => {
  project.create("");
  const gitea = await onGitea({ skip }, project);
  const job = { "runs-on": "any", steps: [{ run: "false" }] };
  const workflow = JSON.stringify({ name: "CI", on: "push", jobs: { lint: job, test: job } });
  const commit = project.commit({ ".gitea/workflows/ci.yml": workflow });
  project.git("push", "--quiet");
  const forge = await forgeOf(project);
  await until(async () => (await forge.checks(commit)).length === 2, 200);

  // The test plays the runner, through the protocol that runners use.
  const headers = { "content-type": "application/json" };
  async function call(method, body) {
    const url = `${gitea.server.url}/api/actions/runner.v1.RunnerService/${method}`;
    return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }
  const { token } = await gitea.api("owner", "POST", "/actions/runners/registration-token");
  const { runner } = await call("Register", { name: "test", token, labels: ["any"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
  for (let count = 0; count < 2; count++) {
    const { task } = await call("FetchTask", {});
    const rows = [{ time: new Date(), content: `${task.context.job} went wrong` }];
    await call("UpdateLog", { taskId: task.id, index: 0, rows, noMore: true });
    await call("UpdateTask", { state: { id: task.id, result: "RESULT_FAILURE" } });
  }

  const checks = await forge.checks(commit);
  expect(checks.map(({ state }) => state)).toEqual(["failed", "failed"]);
  for (const check of checks)
    expect(await forge.checkLog(check)).toContain(`${check.name.match(/lint|test/)} went wrong`);
});

test("a redirect to another server is not followed", async ({ project }) => {
  const seen = [];
  const location = await listen((request, response) => response.end(`${seen.push(request.url)}`));
  const forge = await forgeAnswering(project, (_, response) =>
    response.writeHead(307, { location }).end(),
  );
  await expect(forge.user()).rejects.toThrow("will not send its token");
  expect(seen).toEqual([]);
});

test("a token that the server quotes is masked", async ({ project }) => {
  const forge = await forgeAnswering(project, ({ headers }, response) =>
    response.writeHead(400).end(`Bad header: ${headers.authorization}`),
  );
  await expect(forge.user()).rejects.toThrow("Bad header: token ***");
});

test("a write whose connection drops is not repeated", async ({ project }) => {
  let count = 0;
  const forge = await forgeAnswering(project, (_, response) => {
    count++;
    response.destroy();
  });
  await expect(forge.comment(1, "Hello")).rejects.toMatchObject({ kind: "uncertain" });
  expect(count).toBe(1);
});

test("a list with no end is refused", async ({ project }) => {
  let id = 0;
  const forge = await forgeAnswering(project, (_, response) =>
    response.end(JSON.stringify({ statuses: [{ id: ++id, context: "ci", status: "success" }] })),
  );
  await expect(forge.checks("abc")).rejects.toMatchObject({ kind: "unreadable" });
  expect(id).toBe(100);
});
