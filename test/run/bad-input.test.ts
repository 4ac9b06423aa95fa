import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { inOrder, PROCTOR, test, WRITE, writes } from "../support/project.ts";

/** The one line with which a command was refused. */
async function refusal(running) {
  const { stdout, stderr } = (await running).exits(2);
  expect(stdout).toBe("");
  expect(stderr).toMatch(/^.+\.\n$/);
  return stderr;
}

test("each missing thing gets one sentence that says what to do", async ({ project }) => {
  project.write({ "plan.md": inOrder(writes("a")) });
  expect(await refusal(project.run())).toContain("`git init`");
  project.git("init");
  expect(await refusal(project.run())).toContain("no commit to start from");
  project.commit({});
  expect(await refusal(project.proctor("status"))).toContain("No plan has been run");
  expect(await refusal(project.proctor("run", "paln.md"))).toContain("paln.md does not exist");

  const run = (env) =>
    refusal(project.start(["run", "plan.md"], { env: { PATH: project.bin, ...env } }));
  expect(await run()).toContain("No coding agent is on PATH");
  expect(await run({ PROCTOR_HOME: path.join(project.repo, "plan.md") })).toContain(
    "set PROCTOR_HOME",
  );
  project.write({ "proctor.toml": "jobs = 2\ncheck = npm test\n" });
  expect(await run()).toContain("proctor.toml:2: this is not valid TOML");

  const git = path.join(project.bin, "git");
  fs.rmSync(git);
  expect(await run()).toContain("git is not installed");
  fs.writeFileSync(git, "#!/bin/sh\necho git version 2.37.1 '(Apple Git-137.1)'\n", {
    mode: 0o755,
  });
  expect(await run()).toContain("git 2.37.1 is too old; install git 2.38");
});

test("a store that cannot grow stops the run with the cause, and a log does not", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  const limitedTo = (blocks) => {
    const command = `ulimit -f ${blocks}; exec node ${PROCTOR} run plan.md --attempts 1 --agent-cmd '${project.agentCommand}'`;
    const { status, stdout, stderr } = spawnSync("sh", ["-c", command], {
      cwd: project.repo,
      env: project.env,
      encoding: "utf8",
    });
    expect(stdout + stderr).not.toMatch(/^\s+at |fault in proctor/m);
    return { status, output: stdout + stderr };
  };

  expect(limitedTo(1)).toEqual({
    status: 2,
    output: expect.stringMatching(/^.*free some disk space.*\n$/),
  });
  project.agent(`${WRITE}; if [ $TRY = 1 ]; then head -c 3000000 /dev/zero; fi`);
  expect(limitedTo(2000).status).toBe(0);
  expect(project.onBranch("a.txt")).toBe("1");
});
