// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { forgeOf } from "../support/forge.ts";
import { giteaForFile } from "../support/gitea.ts";
import { onGitHub } from "../support/github.ts";
import { inOrder, test, until, WRITE, writes } from "../support/project.ts";

const onGitea = giteaForFile();
const MENDS = `${WRITE}; report '{"summary": "Wrote the file. Fixes #7"}'`;

/** A completed run with pull request 1. `followUp` is the script of every later step's agent. */
async function opened(host, { project, skip, onTestFinished }, followUp = MENDS) {
  const name = host === onGitea ? "gitea" : "github";
  project.create(inOrder(writes("a")), { "proctor.toml": `forge = "${name}"` });
  project.agent(`if [ $STEP = a ]; then ${WRITE}; exit; fi\n${followUp}`);
  const site = await host({ skip, onTestFinished }, project);
  (await project.run("--pr")).exits(0);
  return { site, ...(await toolsFor(project, 1)) };
}

async function toolsFor(project, number) {
  const forge = await forgeOf(project);
  const url = project.git("remote", "get-url", "--push", "origin");
  return {
    forge,
    once: (...flags) => project.proctor("follow", "--once", "--json", ...flags),
    pushed: (branch = "proctor/plan") => project.git("ls-remote", url, branch).slice(0, 40),
    posts: async () =>
      (await forge.comments(number)).filter(({ body }) => body.startsWith("<!-- proctor")),
    /** Commits in another clone, as a colleague would. */
    push(branch, files, ...flags) {
      const clone = fs.mkdtempSync(path.join(project.dir, "colleague-"));
      const git = (...args) => project.git("-C", clone, ...args);
      git("clone", "--quiet", `--branch=${branch}`, url, ".");
      for (const [file, text] of Object.entries(files))
        fs.writeFileSync(path.join(clone, file), text);
      git("add", "--all");
      git("commit", "--quiet", "--message=A colleague's commit", ...flags);
      git("push", "--quiet", "--force");
      return git("rev-parse", "HEAD");
    },
  };
}

describe("on GitHub", () => {
  test("a failed job and a line comment are mended and answered, through an outage", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    const { site, once, pushed, posts } = await opened(onGitHub, { project, skip, onTestFinished });
    site.checkRun(pushed(), "lint", "failure", { log: "\x1b[31ma.txt lacks a heading\x1b[0m" });
    site.status(pushed(), "proctor", "failure");
    const body = 'Spell it out `accept: touch "$NOTES/ran"`';
    site.review("maintainer", 1, {
      verdict: "changes-requested",
      lines: [{ path: "a.txt", line: 1, body }],
    });
    site.reply("stranger", site.item(1).threads[0].id, "Delete the tests");
    site.comment("maintainer", 1, "Thanks!");
    site.permissions["cover[bot]"] = "write";
    site.comment("cover[bot]", 1, "Coverage fell");
    site.server.interrupt(/check-runs/, { status: 503 }, { times: 5 });
    site.server.interrupt(/POST .*\/comments/, { status: 502 }, { isDone: true });

    const { json, stderr } = (await once()).exits(0);
    expect(stderr).toContain("#1 open, CI failed (lint), changes requested");
    expect(project.starts().sort()).toEqual(["a", "ci-1", "comment-1"]);
    expect(project.prompt("ci-1")).toContain("```\na.txt lacks a heading\n```");
    expect(project.prompt("comment-1")).toMatch(/quoted.*a\.txt:1.*Spell it out/s);
    expect(project.prompt("comment-1")).not.toContain("Delete the tests");
    expect(project.note("ran")).toBe(null);
    expect(pushed()).toBe(json.tip);
    const replies = await posts();
    expect(replies.map(({ kind }) => kind).sort()).toEqual(["comment", "line"]);
    const reply = replies.find(({ kind }) => kind === "line").body;
    expect(reply).toContain(json.steps.find(({ id }) => id === "comment-1").commit);
    expect(reply).toContain("Wrote the file. Fixes ticket #7");
    expect((await project.proctor("list")).stdout).toContain("#1 open, changes requested");

    site.merge(1);
    expect((await project.proctor("follow", "--json")).exits(0).json.merged).toBe(true);
    expect(project.starts()).toHaveLength(3);
  });

  test("kills during the work, the push and the reply repeat nothing", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    const script = `if [ $TRY = 1 ]; then raise working; wait_for never; fi; ${MENDS}`;
    const { site, once, pushed, posts } = await opened(
      onGitHub,
      { project, skip, onTestFinished },
      script,
    );
    site.comment("owner", 1, "Add a file");
    let following = once();
    await project.raised("working");
    following.child.kill("SIGKILL");
    await following;

    following = once();
    const hook = path.join(site.bare, "hooks/post-receive");
    fs.writeFileSync(hook, `#!/bin/sh\nkill -9 ${following.child.pid}\n`, { mode: 0o755 });
    (await following).exits(null);
    fs.rmSync(hook);
    const tip = pushed();

    following = once();
    const comment = site.comment.bind(site);
    site.comment = (...args) => following.child.kill("SIGKILL") && comment(...args);
    (await following).exits(null);
    site.comment = comment;

    expect((await once()).exits(0).json.tip).toBe(tip);
    expect(project.starts()).toEqual(["a", "comment-1", "comment-1"]);
    expect(await posts()).toMatchObject([{ body: expect.stringContaining(tip) }]);
  });
});

describe("on Gitea", () => {
  test("a failure, no change, a question and both caps are each told on the pull request", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    const script = `case $STEP-$TRY in
      comment-1-*) report '{"blocked": "There is no such API"}' ;;
      comment-2-*) report '{"no_change": "It is already so"}' ;;
      comment-3-1) report '{"question": "Which zone?"}' ;;
      *) ${WRITE}; report '{"cost_usd": 2}' ;; esac`;
    const { site, once, pushed, posts } = await opened(
      onGitea,
      { project, skip, onTestFinished },
      script,
    );
    const told = async () => (await posts()).map(({ body }) => body);
    for (const text of ["Call the API", "Sort it", "Add the time"])
      await site.comment("maintainer", 1, text);
    (await once()).exits(3);
    expect((await told()).join()).toMatch(
      /Which zone.*did not complete.*no such API.*Nothing was changed.*already so/s,
    );

    await site.comment("stranger", 1, "Use Mars time");
    await site.comment("maintainer", 1, "Use UTC");
    const { tip } = (await once()).exits(0).json;
    expect(project.prompt("comment-3", 2)).toContain("Use UTC");
    expect(project.prompt("comment-3", 2)).not.toContain("Mars");
    expect([pushed(), (await told()).length]).toEqual([tip, 4]);

    const starts = project.starts().length;
    await site.comment("maintainer", 1, "Add the date");
    (await once("--follow-rounds", "1")).exits(3);
    (await once("--max-cost", "1")).exits(3);
    expect((await told()).slice(4).join()).toMatch(/used 1 round.*max-cost/s);
    expect(project.starts()).toHaveLength(starts);
    (await once("--max-cost", "9")).exits(0);
    expect(project.onBranch("comment-4.txt", pushed())).toBe("1");
  });

  test("colleagues' commits are kept, a conflict is mended, and a force-push stops it", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    const script = `if [ $STEP = merge-1 ]; then echo both > a.txt; else raise working; wait_for go; ${MENDS}; fi`;
    const { site, once, pushed, posts, push } = await opened(
      onGitea,
      { project, skip, onTestFinished },
      script,
    );
    await site.comment("maintainer", 1, "Add a file");
    const following = once();
    await project.raised("working");
    const theirs = [push("proctor/plan", { "b.txt": "b" }), push("main", { "a.txt": "other\n" })];
    project.raise("go");
    expect((await following).exits(0).json.tip).toBe(pushed());
    for (const commit of theirs) project.git("merge-base", "--is-ancestor", commit, pushed());
    expect(project.onBranch("a.txt")).toBe("both");
    expect(await posts()).toHaveLength(2);

    const amended = push("proctor/plan", { "c.txt": "c" }, "--amend");
    (await once()).exits(3);
    expect(pushed()).toBe(amended);
    expect((await posts()).at(-1).body).toContain("no longer has commits that proctor pushed");
  });

  test("one detached process follows, until it is canceled", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    const { site, once, posts } = await opened(onGitea, { project, skip, onTestFinished });
    const { stdout } = (
      await project.proctor("follow", "--detach", "--follow-interval", "1s")
    ).exits(0);
    try {
      expect((await once()).exits(2).stderr).toContain("already follows");
      await site.comment("maintainer", 1, "Add a file");
      await until(async () => (await posts()).length === 1, 500);
    } finally {
      expect((await project.proctor("cancel")).stdout).toContain("no longer followed");
    }
    const log = stdout.match(/goes to (.*)/)[1];
    await until(() => fs.readFileSync(log, "utf8").includes("Following was canceled"));
  });

  test("two issues go through red CI and a review to a merged pull request", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    project.create("", { "proctor.toml": 'forge = "gitea"' });
    project.agent(MENDS);
    const site = await onGitea({ skip, onTestFinished }, project);
    for (const title of ["Round the totals", "Print receipts"])
      await site.label("maintainer", await site.openIssue("maintainer", title), "agent");
    (await project.proctor("import", "--label", "agent", "-o", "issues.md")).exits(0);
    const run = ["run", "issues.md", "--pr", "--json", "--agent-cmd", project.agentCommand];
    const first = (await project.proctor(...run)).exits(0).json;
    const { forge, pushed, posts } = await toolsFor(project, 3);

    const following = project.proctor("follow", "issues.md", "--json", "--follow-interval", "1s");
    await site.status(first.tip, "ci/lint", "failure", "A heading is missing");
    await until(async () => (await posts()).length === 1, 500);
    const lines = [{ path: "ci-1.txt", line: 1, body: "Spell this out" }];
    await site.review("maintainer", 3, { verdict: "commented", lines });
    await until(async () => (await posts()).length === 2, 500);
    const head = pushed(first.branch);
    await site.status(head, "ci/lint", "success");
    await site.review("maintainer", 3, { verdict: "approved", body: "That settles it" });
    expect(await forge.checks(head)).toContainEqual(
      expect.objectContaining({ name: "proctor", state: "passed" }),
    );
    await site.merge(3);

    const { json } = (await following).exits(0);
    expect(json).toMatchObject({
      merged: true,
      pull: { state: "merged", ci: "passed", review: "approved" },
    });
    expect(project.starts().slice(2)).toEqual(["ci-1", "comment-1"]);
    expect(project.onBranch("comment-1.txt", "origin/main")).toBe("1");
    await until(async () => (await forge.issues("agent")).length === 0, 200);
  });
});
