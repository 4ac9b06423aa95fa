/** @module-tag slow */
// The review's acts over HTTP: comments in each state of a run, resuming, and merging.
import { expect } from "vitest";
import { inOrder, test, until, WRITE, writes } from "../support/project.ts";
import { serve } from "./support.ts";

async function clientFor(project) {
  const { url, headers, stop } = await serve(project);
  const { run } = (await project.status()).json;
  const call = async (route, init) =>
    (await fetch(`${url}/api/runs/${run}/${route}`, { headers, ...init })).json();
  const post = async (route, body) => {
    const { version } = await call("detail");
    return call(route, { method: "POST", body: JSON.stringify({ version, ...body }) });
  };
  return {
    post,
    stop,
    send: (summary) => post("comments", { id: "1", summary, comments: [] }),
    completes: () => until(async () => (await call("detail")).state === "completed", 200),
  };
}

test("comments reach a run that is up, and one that is merged, once each", async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(`test $STEP = b && raise working && wait_for finish\n${WRITE}`);
  const running = project.run();
  await project.raised("working");
  const { send, completes } = await clientFor(project);

  expect((await send("Rename it")).says).toBe("The comments are now the step comments-1.");
  expect((await send("Rename it")).says).toMatch(/already sent, as comments-1/);
  await until(() => project.prompt("comments-1")?.includes("Rename it"));
  project.raise("finish");
  (await running).exits(0);

  (await project.proctor("merge", "--squash")).exits(0);
  expect((await send("One more thing")).says).toMatch(/comments-2. The run has been resumed/);
  await completes();
  expect(project.starts()).toEqual(["a", "b", "comments-1", "comments-2"]);
  expect(project.git("diff", "--name-only", "main", "proctor/plan")).toBe("comments-2.txt");
});

test("a run is resumed with its own agent, and never started over", async ({ project }) => {
  const agents = `agents.own.command = "${project.agentCommand}"\nagents.other.command = "false"\n`;
  project.create(inOrder(writes("a")), { "proctor.toml": `agent = "own"\n${agents}` });
  project.agent(WRITE);
  (await project.proctor("run", "plan.md")).exits(0);
  const { post, send, completes } = await clientFor(project);

  project.write({ "proctor.toml": `fresh = true\nagent = "own"\n${agents}` });
  expect(await send("Rename it")).toEqual({
    says: expect.stringMatching(/No agent has it yet.*would start over/s),
    isHeldUp: true,
  });
  project.write({ "proctor.toml": `agent = "other"\n${agents}` });
  expect(await post("resume")).toEqual({ says: "The run has been resumed." });
  await completes();
  expect(project.starts()).toEqual(["a", "comments-1"]);
});

test("one merge runs at a time, and stopping the server merges nothing", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const check = 'test ! -e other.txt || { echo $$ > "$NOTES/checking"; exec sleep 100; }';
  const { tip } = (await project.run("--check", check)).exits(0).json;
  const head = project.commit({ "other.txt": "Meanwhile\n" });
  const { post, stop } = await clientFor(project);

  const order = { squash: false, tip, into: "main" };
  expect((await post("merge", { ...order, version: "old" })).error).toMatch(/has changed/);
  expect((await post("merge", order)).says).toMatch(/has begun/);
  const pid = Number(await until(() => project.note("checking")));
  expect((await post("merge", order)).error).toMatch(/under way/);
  expect((await stop()).exits(130).stderr).toBe("");
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  expect(project.git("rev-parse", "main")).toBe(head);
});
