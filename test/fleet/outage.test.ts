// @module-tag slow
import { describe, expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, test, until, writes } from "../support/project.ts";
import { Fleet, Server, says } from "./support.ts";

describe.concurrent("a run carries on when Temporal returns", () => {
  async function outage(project, context, ...flags) {
    const server = await Server.on(need(context, "temporal"), ...flags);
    context.onTestFinished(() => server.dispose());
    const fleet = new Fleet(project, server);
    project.create(inOrder(writes("a"), writes("b")));
    project.agent(
      'echo "process $$."; echo $$ >> "$NOTES/$STEP"; wait_for may-end; echo done > "$STEP.txt"',
    );
    const log = async () => (await project.proctor("log", "a")).stdout;

    const [worker, run] = [fleet.worker("one"), fleet.run("--attempts", "1")];
    await Promise.all([says(worker, "cannot be reached"), says(run, "cannot be reached")]);
    await server.start();
    await project.raised("a");
    await until(async () => (await log()).includes("process"));
    run.output.stderr = "";
    await server.kill();
    await says(run, "cannot be reached");
    await server.start();
    await says(run, "is back");
    project.raise("may-end");

    expect((await run).exits(0).states).toEqual(["completed", "completed"]);
    const whole = await log();
    for (const pid of project.note("a").trim().split("\n"))
      expect(whole).toContain(`process ${pid}.`);
    worker.child.kill();
    await worker;
  }

  test("with its jobs, so that nothing is paid for twice", async ({
    project,
    skip,
    onTestFinished,
  }) => {
    await outage(project, { skip, onTestFinished }, "--db-filename", "temporal.db");
    expect(project.starts()).toEqual(["a", "b"]);
  });

  test("having forgotten them", async ({ project, skip, onTestFinished }) => {
    await outage(project, { skip, onTestFinished });
    expect(project.starts()).toEqual(["a", "a", "b"]);
  });
});
