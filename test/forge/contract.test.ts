/**
 * What every forge must do, on a real Gitea and on the mock GitHub. Both give three items a page.
 * @module-tag slow
 */
import { describe, expect } from "vitest";
import { forgeOf, openedPull } from "../support/forge.ts";
import { giteaForFile } from "../support/gitea.ts";
import { onGitHub } from "../support/github.ts";
import { test as projectTest, until } from "../support/project.ts";

/** Forges keep times in whole seconds. */
function nextSecond() {
  const second = Math.floor(Date.now() / 1000);
  return until(() => Date.now() >= (second + 1) * 1000);
}

describe.for([
  ["Gitea", giteaForFile()],
  ["GitHub", onGitHub],
])("%s", ([, host]) => {
  const test = (name, body) =>
    projectTest(name, async ({ project, skip, onTestFinished }) => {
      project.create("");
      const people = await host({ skip, onTestFinished }, project);
      await body({ project, people, forge: await forgeOf(project) });
    });

  test("knows the repository, the token's user and who may push", async (t) => {
    const { forge, people, project } = t;
    expect(forge.repository).toEqual({ name: people.name, url: people.url, defaultBranch: "main" });
    const token = people.server.tokens.maintainer;
    const second = await forgeOf(project, { env: { GITEA_TOKEN: token, GH_TOKEN: token } });
    expect([await forge.user(), await second.user()]).toEqual(["owner", "maintainer"]);
    for (const each of [forge, second]) {
      const users = ["owner", "maintainer", "stranger", "nobody", null];
      const answers = await Promise.all(users.map((user) => each.mayPush(user)));
      expect(answers).toEqual([true, true, false, false, false]);
    }
  });

  test("a renamed repository is not taken for a fork", async ({ project, people }) => {
    await people.rename("renamed");
    const { repository, source } = await forgeOf(project);
    expect([repository.name, source.name]).toEqual(["owner/renamed", "owner/renamed"]);
  });

  test("opens, finds and updates a pull request, and sees how it ends", async (t) => {
    const { forge, people, project } = t;
    expect(await forge.findPull("work/one")).toBeNull();
    const { number, pushed } = await openedPull(project, forge, { body: "Old", isDraft: true });
    expect(await forge.findPull("work/one")).toMatchObject({
      ...{ number, state: "open", isDraft: true, title: "One", body: "Old" },
      ...{ branch: "work/one", base: "main", head: pushed },
    });
    await forge.updatePull(number, { body: "New ✓ @file", isDraft: false });
    await forge.updatePull(number, { isDraft: false });
    const ready = { isDraft: false, title: "One", body: "New ✓ @file" };
    expect(await forge.pull(number)).toMatchObject(ready);

    await people.close(number);
    expect(await forge.findPull("work/one")).toMatchObject({ number, state: "closed" });
    const again = await forge.openPull({ ...ready, branch: "work/one", base: "main" });
    expect(await forge.findPull("work/one")).toMatchObject({ number: again.number, state: "open" });
    await people.merge(again.number);
    expect(await forge.findPull("work/one")).toMatchObject({ state: "merged" });
  });

  test("sees a conflict with the base", async ({ forge, project }) => {
    const { number } = await openedPull(project, forge);
    await until(async () => (await forge.pull(number)).hasConflict === false, 200);
    project.commit({ "a.txt": "another\n" });
    project.git("push", "--quiet", "origin", "main");
    await until(async () => (await forge.pull(number)).hasConflict === true, 200);
  });

  test("reads comments, reviews and threads, and answers them", async (t) => {
    const { forge, people, project } = t;
    const { number } = await openedPull(project, forge);
    const first = await people.comment("stranger", number, "1");
    for (const body of ["2", "3", "4"]) await forge.comment(number, body);
    const lines = [1, 2].map((line) => ({ path: "a.txt", line, body: `Line ${line}` }));
    await people.review("maintainer", number, { verdict: "changes-requested", body: "No", lines });
    await nextSecond();
    await people.editComment("stranger", first, "Edited");

    const of = async (kind) => (await forge.comments(number)).filter((each) => each.kind === kind);
    expect(await of("comment")).toMatchObject([
      { author: "stranger", body: "Edited", editedAt: expect.any(Number) },
      ...["2", "3", "4"].map((body) => ({ author: "owner", body, editedAt: null })),
    ]);
    expect(await of("review")).toMatchObject([
      { author: "maintainer", body: "No", verdict: "changes-requested" },
    ]);
    const [one, two] = await of("line");
    expect(two).toMatchObject({
      ...{ author: "maintainer", body: "Line 2" },
      thread: { path: "a.txt", line: 2, side: "new", isResolved: false, isOutdated: false },
    });

    for (const body of ["a", "b", "c"]) await forge.reply(number, two.thread, body);
    await people.resolve("maintainer", one);
    await people.review("owner", number, {
      body: "Unsent",
      lines: [{ ...lines[0], body: "Unsent" }],
    });
    const all = await forge.comments(number);
    const bodiesIn = ({ id }) => all.flatMap(({ thread, body }) => (thread?.id === id ? body : []));
    expect(bodiesIn(two.thread)).toEqual(["Line 2", "a", "b", "c"]);
    expect(all.filter(({ thread }) => thread?.isResolved)).toMatchObject([{ body: "Line 1" }]);
    expect(all.map(({ body }) => body)).not.toContain("Unsent");
    expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
  });

  test("reads the newest result of each check, and sets a status", async (t) => {
    const { forge, people, project } = t;
    const commit = project.base;
    expect(await forge.checks(commit)).toEqual([]);
    await people.status(commit, "lint", "failure");
    for (const [name, state] of Object.entries({ lint: "success", a: "pending", b: "error" }))
      await people.status(commit, name, state, `About ${name}`);
    await forge.setStatus(commit, { name: "proctor", state: "pending", description: "" });
    const url = "https://example.com/report";
    const description = "Long. ".repeat(30);
    await forge.setStatus(commit, { name: "proctor", state: "failed", description, url });
    const checks = (await forge.checks(commit)).sort((a, b) => a.name.localeCompare(b.name));
    expect(checks).toMatchObject([
      { name: "a", state: "pending", url: null },
      { name: "b", state: "failed", description: "About b" },
      { name: "lint", state: "passed" },
      { name: "proctor", state: "failed", url },
    ]);
    expect(await forge.checkLog(checks[3])).toBeNull();
  });

  test("lists the open issues with a label, and what blocks them", async (t) => {
    const { forge, people, project } = t;
    for (const title of ["1", "2", "3", "4", "Closed"])
      await people.label(
        "owner",
        await people.openIssue("stranger", title, "Text"),
        "to do & more",
      );
    await people.close(5);
    await people.label("owner", await people.openIssue("owner", "Other"), "a,b");
    await people.label("owner", (await openedPull(project, forge)).number, "to do & more");
    expect(await forge.issues("to do & more")).toMatchObject(
      [1, 2, 3, 4].map((number) => ({
        number,
        title: `${number}`,
        body: "Text",
        author: "stranger",
      })),
    );
    expect(await forge.issues("a,b")).toMatchObject([{ title: "Other", body: "" }]);
    expect(await forge.issues("no such label")).toEqual([]);

    for (const blocker of [2, 3, 4, 5]) await people.block(1, blocker);
    expect((await forge.dependencies(1)).sort((a, b) => a.number - b.number)).toEqual(
      [2, 3, 4, 5].map((number) => ({ repository: people.name, number, isOpen: number !== 5 })),
    );
    expect(await forge.dependencies(2)).toEqual([]);
  });

  test("tells who labelled an issue, and who has edited it since", async ({ forge, people }) => {
    const number = await people.openIssue("stranger", "Title", "Text");
    expect(await forge.history(number, "agent")).toEqual({ labelled: null, edited: null });
    await people.label("maintainer", number, "agent");
    await people.label("owner", number, "other");
    await nextSecond();
    await people.comment("stranger", number, "A comment is not an edit");
    const { labelled, edited } = await forge.history(number, "agent");
    expect([labelled.by, edited]).toEqual(["maintainer", null]);

    await people.editIssue("stranger", number, { body: "Other text" });
    const { edited: body } = await forge.history(number, "agent");
    expect([body.by, body.at > labelled.at]).toEqual(["stranger", true]);
    await nextSecond();
    await people.editIssue("owner", number, { title: "Other title" });
    const { edited: title } = await forge.history(number, "agent");
    expect([title.by, title.at > body.at]).toEqual(["owner", true]);
  });

  test("failures have a kind, and never show the token", async ({ forge, project }) => {
    await expect(forge.pull(99)).rejects.toMatchObject({ kind: "not-found" });
    const missing = { branch: "none", base: "main", title: "None", body: "", isDraft: false };
    await expect(forge.openPull(missing)).rejects.toMatchObject({
      kind: expect.stringMatching(/^(refused|not-found)$/),
    });
    const token = "0123456789".repeat(4);
    const env = { GITEA_TOKEN: token, GH_TOKEN: token };
    const error = await forgeOf(project, { env }).catch((error) => error);
    expect(error).toMatchObject({
      kind: "unauthorized",
      message: expect.stringMatching(/may have expired/),
    });
    expect(error.message).not.toContain(token);
  });
});
