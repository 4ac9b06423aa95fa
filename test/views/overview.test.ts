// @module-tag slow
import { expect, onTestFinished, vi } from "vitest";
import { RunService } from "../../src/actions/run-service.ts";
import { Store } from "../../src/store/store.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

test("only the runs that are listed, or unfinished, are read", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const done = (await project.run()).exits(0).json.run;
  project.write({ "other.md": inOrder(writes("b")) });
  (await project.proctor("run", "other.md", "--agent-cmd", "true", "--attempts", "1")).exits(1);
  const store = new Store(project.env);
  onTestFinished(() => store.close());
  // Copies of the completed run, which push the failed one off the list.
  store.atomically(() => {
    const { root, branch } = store.run(done);
    for (let copy = 0; copy < 100; copy++) {
      const { id } = store.createRun(`${root}/.git`, { root, branch, planPath: `${copy}.md` });
      store.deals.run(
        "INSERT INTO facts (run_id, at, fact) SELECT ?, at, fact FROM facts WHERE run_id = ? ORDER BY seq",
        id,
        done,
      );
    }
  });

  const opened = vi.spyOn(store, "journal");
  const service = new RunService(store);
  expect(service.runs(5)).toHaveLength(5);
  expect(service.needs().stuck).toMatchObject([{ kind: "failure", plan: "other.md", step: "b" }]);
  expect([service.runCount(), opened.mock.calls.length]).toEqual([102, 6]);
});
