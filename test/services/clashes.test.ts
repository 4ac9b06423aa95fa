/** @module-tag slow */
import { expect, onTestFinished } from "vitest";
import { reserveFreePorts } from "../../src/worktree/services/ports.ts";
import { item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";
import { WEB } from "./support.ts";

/** Gives the project a fixed port, `$FIXED`, that no other test has. */
async function fixPort(project) {
  const { first, release } = await reserveFreePorts();
  onTestFinished(release);
  project.env.FIXED = String(first);
}

/** `node hold.js COMMAND` listens on the fixed port while the command runs. */
const HOLD = {
  "hold.js": `const server = require("node:net").createServer();
    server.listen(process.env.FIXED, "127.0.0.1", () => {
      require("node:child_process").execSync(process.argv[2]);
      server.close();
    });`,
};
const holdUntil = (flag) =>
  `node hold.js 'touch "$NOTES/held"; until test -e "$NOTES/${flag}"; do sleep 0.05; done'`;

function expectNoBlame(run) {
  for (const step of run.json.steps) expect(step).toMatchObject({ attempts: 1, flaky: [] });
  expect(run.json.warnings).toContainEqual(expect.stringContaining("$PROCTOR_PORT"));
}

test("a check waits for the agent that holds its port, and other agents still start", async ({
  project,
}) => {
  await fixPort(project);
  const check = 'test -f a.txt || exit 1; node hold.js : || { echo >> "$NOTES/clashes"; exit 1; }';
  project.create(sideBySide(item("a", "accept: sh check.sh"), writes("server"), writes("c")), {
    ...HOLD,
    "check.sh": check,
  });
  project.agent(`case $STEP in a) wait_for held;; server) ${holdUntil("go")};; esac; ${WRITE}`);

  const running = project.run("--jobs=2", "--attempts=1");
  await until(() => project.note("clashes")?.length >= 3 && project.starts().length === 3);
  project.raise("go");

  expectNoBlame((await running).exits(0));
});

test("checks that clash with each other do not wait for an agent", async ({ project }) => {
  await fixPort(project);
  const check = `test -f a.txt || exit 1
    node hold.js 'until test -e "$NOTES/clash"; do sleep 0.05; done' || { touch "$NOTES/clash"; exit 1; }`;
  const steps = [item("a", "accept: sh check.sh 1", "accept: sh check.sh 2"), writes("slow")];
  project.create(sideBySide(...steps), { ...HOLD, "check.sh": check });
  project.agent(`test $STEP = a || wait_for landed; ${WRITE}`);

  const running = project.run();
  await until(() => project.onBranch("a.txt"), 200);
  project.raise("landed");

  expectNoBlame((await running).exits(0));
});

test("a real failure is refused while another agent is still at work", async ({ project }) => {
  project.create(sideBySide(item("a", "accept: grep 2 a.txt"), writes("slow")));
  project.agent(`case $STEP$TRY in slow1) wait_for retried;; a2) raise retried;; esac; ${WRITE}`);
  expect((await project.run()).exits(0).step("slow").attempts).toBe(1);
});

test("a port that no neighbour holds fails the step in the end", async ({ project }) => {
  await fixPort(project);
  const check = "accept: test -f a.txt && node hold.js 'node hold.js :'";
  project.create(sideBySide(item("a", check), writes("b")), HOLD);
  project.agent(WRITE);
  expect((await project.run("--attempts=1")).exits(1).states).toEqual(["failed", "completed"]);
});

test("services on a fixed port take turns, and each serves its own worktree", async ({
  project,
}) => {
  await fixPort(project);
  const toml = WEB["proctor.toml"].replace("$PROCTOR_PORT", "$FIXED");
  const steps = [item("a", 'accept: test "$(node ask.js)" = 2'), item("b", "accept-file: b.txt")];
  project.create(sideBySide(...steps), { ...WEB, "proctor.toml": toml });
  project.agent(`node ask.js || exit; test $STEP = b || echo 2 > version; ${WRITE}`);

  const run = (await project.run("--attempts=1")).exits(0);

  expectNoBlame(run);
  expect(run.step("a").proof).toBe("check");
});
