import { describe, expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, test, writes } from "../support/project.ts";
import { Fleet, Server, says } from "./support.ts";

describe.concurrent("a run carries on when Temporal returns", () => {
  async function outage(project, context, ...flags) {
    const server = await Server.on(need(context, "temporal"), ...flags);
    context.onTestFinished(() => server.dispose());
    const fleet = new Fleet(project, server);
    project.create(inOrder(writes("a"), writes("b")));
    project.agent('raise began; wait_for may-end; echo done > "$STEP.txt"');

    const [worker, run] = [fleet.worker("one"), fleet.run("--attempts", "1")];
    await Promise.all([says(worker, "cannot be reached"), says(run, "cannot be reached")]);
    await server.start();
    await project.raised("began");
    run.output.stderr = "";
    await server.kill();
    await says(run, "cannot be reached");
    await server.start();
    await says(run, "is back");
    project.raise("may-end");

    expect((await run).exits(0).states).toEqual(["completed", "completed"]);
    worker.child.kill();
    await worker;
  }

  test("with its jobs, so that nothing is paid for twice", async ({ project, skip, onTestFinished }) => {
    await outage(project, { skip, onTestFinished }, "--db-filename", "temporal.db");
    expect(project.starts()).toEqual(["a", "b"]);
  });

  test("having forgotten them", async ({ project, skip, onTestFinished }) => {
    await outage(project, { skip, onTestFinished });
    expect(project.starts()).toEqual(["a", "a", "b"]);
  });
});
