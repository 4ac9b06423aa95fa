/**
 * Where the work of many runs is, and what it costs to find out.
 * @module-tag slow
 */
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { RunService } from "../../src/actions/run-service.ts";
import { Git } from "../../src/git/git.ts";
import { which } from "../../src/process/which.ts";
import { Store } from "../../src/store/store.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const MERGED = {
  merged: true,
  picked: true,
  pruned: true,
  squashed: true,
  rival: false,
  open: false,
  extended: false,
  deleted: false,
};

/** A run for each key of `MERGED`, whose branch then meets the fate that it is named after. */
async function runsWithFates(project) {
  project.create("");
  project.agent(WRITE);
  for (const name of Object.keys(MERGED)) {
    project.commit({ [`${name}.md`]: inOrder(writes(name)) });
    (await project.proctor("run", `${name}.md`, "--agent-cmd", project.agentCommand)).exits(0);
  }
  project.git("merge", "--no-edit", "proctor/merged");
  project.git("cherry-pick", "proctor/picked", "proctor/pruned");
  project.commit({ "squashed.txt": "a first try\n", "rival.txt": "other work\n" });
  project.commit({ "squashed.txt": "1\n" });
  project.git("switch", "--quiet", "proctor/extended");
  project.commit({});
  project.git("switch", "--quiet", "main");
  project.git("branch", "-D", "proctor/deleted", "proctor/pruned");
  for (const ref of project.git("for-each-ref", "--format=%(refname)", "refs/proctor").split("\n"))
    if (ref) project.git("update-ref", "-d", ref);
  project.git("reflog", "expire", "--expire=now", "--all");
  project.git("gc", "--quiet", "--prune=now");
}

const mergedByName = (runs) =>
  Object.fromEntries(runs.map(({ plan, merged }) => [path.parse(plan).name, merged]));

test("many runs are placed with a few git processes, and again only if their branches move", async ({
  project,
}) => {
  await runsWithFates(project);
  const store = new Store(project.env);
  onTestFinished(() => store.close());
  const git = vi.spyOn(Git.prototype, "runSync");
  onTestFinished(() => git.mockRestore());
  const service = new RunService(store);
  const runs = service.runs();
  expect(mergedByName(runs)).toEqual(MERGED);
  const processes = git.mock.calls.length;
  expect(processes).toBeLessThan(12);
  for (const { steps, ...listed } of (await project.proctor("list", "--json")).json) {
    const alone = (await project.proctor("status", "--json", "--run", listed.plan)).json;
    expect(alone).toEqual({ steps, ...listed });
    expect(runs.find(({ run }) => run === listed.run)).toMatchObject(listed);
  }

  store.atomically(() => {
    for (const { run } of runs)
      for (let copy = 0; copy < 20; copy++) {
        const { root, branch } = store.run(run);
        const planPath = `${run}/${copy}.md`;
        const { id } = store.createRun(`${root}/.git`, { root, branch, planPath });
        store.deals.run(
          "INSERT INTO facts (run_id, at, fact) SELECT ?, at, fact FROM facts WHERE run_id = ? ORDER BY seq",
          id,
          run,
        );
      }
  });
  git.mockClear();
  expect(service.runs()).toHaveLength(168);
  expect(git.mock.calls.length).toBeLessThanOrEqual(processes);

  project.git("branch", "unrelated");
  git.mockClear();
  service.runs();
  expect(git.mock.calls.map(([[command]]) => command)).toEqual(["for-each-ref"]);
  project.git("merge", "--no-edit", "proctor/open");
  expect(mergedByName(service.runs())).toMatchObject({ ...MERGED, open: true });

  // Git 2.38 merges only one pair of commits at a time.
  fs.rmSync(path.join(project.bin, "git"));
  const older = `case "$*" in *merge-tree*--stdin*) exit 129;; esac; exec ${which("git", process.env)} "$@"`;
  fs.writeFileSync(path.join(project.bin, "git"), `#!/bin/sh\n${older}\n`, { mode: 0o755 });
  const { json } = await project.proctor("list", "--json");
  expect(mergedByName(json)).toMatchObject({ ...MERGED, open: true });
});
