import { expect, onTestFinished } from "vitest";
import { setRef } from "../../src/git/branch.ts";
import { openRepository } from "../../src/git/repository.ts";
import { changesBetween } from "../../src/git/trees.ts";
import { test } from "../support/project.ts";

async function opened(project) {
  project.create("");
  const repository = await openRepository(project.repo, project.env);
  onTestFinished(() => repository.objects.close());
  return repository;
}

test("a request that ends a long-lived git fails with git's words, and spares those behind it", async ({
  project,
}) => {
  const repository = await opened(project);
  const head = project.git("rev-parse", "HEAD");
  const results = await Promise.allSettled([
    setRef(repository, "refs/kept/a", head),
    setRef(repository, "refs/kept/b", "1".repeat(40)),
    setRef(repository, "refs/kept/c", head),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(results[1].reason.message).toMatch(/^git update-ref failed: .*nonexistent object/);
  expect(project.git("for-each-ref", "--format=%(refname)", "refs/kept")).toBe(
    "refs/kept/a\nrefs/kept/c",
  );
});

test("a long-lived git sees later commits, whatever their files are called and wherever they are packed", async ({
  project,
}) => {
  const repository = await opened(project);
  for (const names of [["plain.txt"], ["-\n", "a b/ü\t.txt", ":100644"], []]) {
    const before = project.git("rev-parse", "HEAD");
    project.write(Object.fromEntries(names.map((name) => [name, "text"])));
    project.git("add", "--all");
    project.git("commit", "--allow-empty", "--message", "More");
    project.git("gc", "--quiet", "--prune=now");
    const changes = await changesBetween(repository, before, project.git("rev-parse", "HEAD"));
    expect(changes.map(({ path }) => path)).toEqual(names.toSorted());
  }
  await expect(changesBetween(repository, "HEAD", "1".repeat(40))).rejects.toThrow(
    "could not compare",
  );
});
