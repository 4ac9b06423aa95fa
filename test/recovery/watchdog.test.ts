import { expect } from "vitest";
import { inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";
import { alive, escapes } from "./support.ts";

test.concurrent("agents and checks that hang are ended with all that they started, and the reason says which limit", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    sideBySide(writes("silent"), writes("chatty"), item("watches", "accept: sh watch.sh")),
    {
      "watch.sh": `test -f watches.txt || exit 1; echo "CI=$CI, watching"; cat; ${escapes("of-check")}; sleep 600`,
    },
  );
  project.agent(`${WRITE}; ${escapes("of-$STEP")}
    case $STEP in
      silent) echo 'May I? [y/n]'; trap '' TERM; sleep 600;;
      chatty) while echo thinking; do sleep 0.2; done;;
    esac`);
  const ended = await project.run(
    "--attempts",
    "1",
    "--stall",
    "3s",
    "--timeout",
    "6s",
    "--check-timeout",
    "3s",
  );

  expect(ended.exits(1).json.steps.map(({ reason }) => reason)).toEqual([
    expect.stringMatching(/silent for 3s.*May I\? \[y\/n\]/),
    expect.stringContaining("timed out after 6s"),
    expect.stringContaining("did not finish in 3s"),
  ]);
  expect(ended.stderr).toContain("CI=true, watching");
  expect(ended.json.tip).toBe(project.base);
  expect(alive(project, "of-silent", "of-chatty", "of-watches", "of-check")).toEqual([]);
});

test.concurrent("set-up that hangs is ended before any agent starts", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const setup = `echo resolving; ${escapes("child")}; sleep 600`;
  expect((await project.run("--setup", setup, "--setup-timeout", "2s")).exits(2).stderr).toMatch(
    /2s.*resolving/,
  );
  expect([project.starts(), alive(project, "child")]).toEqual([[], []]);
});

test.concurrent("set-up that fails in mid-run stops it with the output, and the next run carries on", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")), {
    "setup.sh": "case $PWD in */agent-*) echo registry down; exit 1;; esac",
  });
  project.agent(WRITE);
  // With a suite, set-up is first tried in a worktree for checks.
  const flags = ["--setup", "sh setup.sh", "--check", "true", "--attempts", "1"];
  const { json, stderr } = (await project.run(...flags)).exits(1);
  expect(json.reason).toMatch(/^Set-up failed.*It printed: registry down/);
  expect(stderr).toContain("a set aside: the run stopped");
  (await project.run("--attempts", "1")).exits(0);
});
