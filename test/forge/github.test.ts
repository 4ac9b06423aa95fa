/**
 * What only GitHub has, and how failures are handled, through the real `gh`.
 * @module-tag slow
 */
import { expect } from "vitest";
import { Interrupted } from "../../src/errors.ts";
import { forgeOf, openedPull } from "../support/forge.ts";
import { onGitHub } from "../support/github.ts";
import { test as projectTest } from "../support/project.ts";

const test = projectTest.extend({
  async github({ project, skip, onTestFinished }, use) {
    project.create("");
    await use(await onGitHub({ skip, onTestFinished }, project));
  },
});

const sent = (github, pattern) => github.server.requests.filter(({ line }) => pattern.test(line));

test("check runs are read with the end of their logs", async ({ project, github }) => {
  const log = `start\n${"\u001b[31mnoise\u001b[0m\n".repeat(20_000)}${project.env.GH_TOKEN} the cause`;
  github.checkRun(project.base, "test", "failure", { log, summary: "2 failed" });
  github.checkRun(project.base, "scan", "timed_out", { text: "Details" });
  github.checkRun(project.base, "docs", "skipped");
  github.checkRun(project.base, "build", null);
  const forge = await forgeOf(project);
  const checks = await forge.checks(project.base);
  expect(checks.map(({ state }) => state)).toEqual(["failed", "failed", "neutral", "pending"]);
  expect(checks[0].description).toBe("2 failed");

  const end = await forge.checkLog(checks[0]);
  expect([end.slice(-13), end.length < 33_000]).toEqual(["*** the cause", true]);
  expect(github.server.requests.at(-1)).toMatchObject({ host: "logs.localhost", token: undefined });
  expect(await forge.checkLog(checks[1])).toBe("Details");
  github.server.interrupt(/logs$/, { status: 410 });
  expect(await forge.checkLog(checks[0])).toBeNull();
});

test("an outdated thread keeps its line, and a bot is not its namesake", async ({
  project,
  github,
}) => {
  const forge = await forgeOf(project);
  const { number } = await openedPull(project, forge);
  const lines = [{ path: "a.txt", line: 2, body: "Hm" }];
  github.review("maintainer", number, { verdict: "commented", lines });
  const [thread] = github.item(number).threads;
  Object.assign(thread, { line: null, isOutdated: true });
  thread.comments[0].author.__typename = "Bot";
  expect((await forge.comments(number)).at(-1)).toMatchObject({
    author: "maintainer[bot]",
    thread: { line: 2, isOutdated: true },
  });
  await expect(forge.comments(99)).rejects.toMatchObject({ kind: "not-found" });
});

test("a short rate limit is waited out, even for a write", async ({ project, github }) => {
  const waits = [];
  const forge = await forgeOf(project, { onWait: (text) => waits.push(text) });
  const number = github.openIssue("owner", "Title");
  github.server.interrupt(/comments$/, { status: 403, headers: { "retry-after": "1" } });
  await forge.comment(number, "Once");
  expect(github.item(number).comments).toHaveLength(1);
  expect(waits).toEqual([expect.stringContaining("rate limit")]);
});

test("a long rate limit says when it ends, by the server's clock", async ({ project, github }) => {
  const forge = await forgeOf(project);
  const headers = {
    date: new Date(1e12).toUTCString(),
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": String(1e9 + 3600),
  };
  const errors = [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }];
  github.server.interrupt(/pulls/, { status: 403, headers });
  github.server.interrupt(/graphql/, { status: 200, headers, json: { errors } });
  for (const call of [() => forge.pull(1), () => forge.user()]) {
    const { kind, retryAt } = await call().catch((error) => error);
    expect([kind, Math.round((retryAt - Date.now()) / 600_000)]).toEqual(["rate-limited", 6]);
  }
});

test("a secondary limit with no headers means a wait, which Ctrl-C ends", async ({
  project,
  github,
}) => {
  const stop = new AbortController();
  const forge = await forgeOf(project, { signal: stop.signal, onWait: () => stop.abort() });
  github.server.interrupt(/pulls/, { status: 403, json: { message: "Resource not accessible" } });
  await expect(forge.pull(1)).rejects.toMatchObject({ kind: "forbidden" });
  const json = { message: "You have exceeded a secondary rate limit." };
  github.server.interrupt(/pulls/, { status: 403, json });
  await expect(forge.pull(1)).rejects.toBeInstanceOf(Interrupted);
  expect(sent(github, /pulls/)).toHaveLength(2);
});

test("in an outage a read is repeated, and a write never is", async ({ project, github }) => {
  github.server.interrupt(/graphql/, { status: 502 }, { times: 2 });
  const forge = await forgeOf(project);
  github.server.interrupt(/permission$/, { status: 503 }, { times: 4 });
  await expect(forge.mayPush("owner")).rejects.toMatchObject({ kind: "unavailable" });
  expect(sent(github, /permission$/)).toHaveLength(4);

  const number = github.openIssue("owner", "Title");
  for (const reply of [{ status: 502 }, {}]) {
    github.server.interrupt(/comments$/, reply, { isDone: true });
    await expect(forge.comment(number, "Hello")).rejects.toMatchObject({ kind: "uncertain" });
  }
  expect(github.item(number).comments).toHaveLength(2);
});

test("a link to another host is not followed", async ({ project, github }) => {
  const forge = await forgeOf(project);
  const headers = { link: '<http://logs.localhost/issues?page=2>; rel="next"' };
  github.server.interrupt(/issues$/, { status: 200, headers, json: [] });
  expect(await forge.issues("agent")).toEqual([]);
  expect(sent(github, /issues$/).map(({ host }) => host)).toEqual(
    Array(2).fill("api.github.localhost"),
  );
});
