import { expect } from "vitest";
import { inOrder, item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

test("no way of looking finished completes a step, and the summary says why each failed", async ({
  project,
}) => {
  const steps = ["echo", "tick", "silent", "background", "crash", "blocked"];
  project.create(sideBySide(...steps.map((id) => `[ ] ${writes(id)}`)) + inOrder(writes("later")));
  project.agent(`case $STEP in
    echo) cat "$NOTES/prompt-echo-1"; echo "<promise>COMPLETE</promise>"; date > other; report '{"exit_code":0}';;
    tick) sed 's/\\[ \\]/[x]/' plan.md > ticked; mv ticked plan.md;;
    background) date > half; (wait_for never; ${WRITE}) & echo "I will wait for it.";;
    crash) ${WRITE}; echo "out of memory" >&2; exit 7;;
    blocked) ${WRITE}; report '{"blocked":"The vendor has no such API."}';;
  esac`);

  const run = (await project.run("--attempts", "1")).exits(1);

  expect(run.states).toEqual([...steps.map(() => "failed"), "pending"]);
  expect(run.json).toMatchObject({ state: "failed", tip: project.base });
  expect(project.git("rev-parse", "proctor/plan")).toBe(project.base);
  for (const id of ["echo", "background"])
    expect(run.step(id).reason).toContain(`\`test -f ${id}.txt\` exited 1`);
  expect(run.step("tick").reason).toContain("changed only plan.md");
  expect(run.step("silent").reason).toContain("changed nothing");
  expect(run.step("crash").reason).toMatch(/status 7.*out of memory/);
  expect(run.step("blocked").reason).toContain("no such API");
  expect(run.stderr).toContain("proctor log echo");
  expect(run.stderr).toMatch(/proctor run plan\.md .*--attempts 1 +# carry on/);
  expect(run.stderr).not.toContain("proctor merge");
});

test("a retry gets the last try's edits and the check's output, and `log` sets claims beside measurements", async ({
  project,
}) => {
  project.create(
    inOrder(
      item("sum", 'accept: test -f kept && grep -qx 5 sum || { echo "got $(cat sum)0%"; exit 4; }'),
    ),
  );
  project.agent(`if [ $TRY = 1 ]; then echo 4 > sum; touch kept; echo "All green."; else echo 5 > sum; fi
    report '{"ran":"make test","exit_code":0,"cost_usd":0.1}'`);

  const run = (await project.run()).exits(0);

  expect(run.step("sum")).toMatchObject({
    attempts: 2,
    grade: "checked",
    commit: run.json.tip,
    reason: null,
  });
  expect(run.json.costUsd).toBe(0.2);
  expect(project.prompt("sum", 1)).not.toContain("refused. ");
  expect(project.prompt("sum", 2)).toMatch(/refused.*exited 4.*got 40%.*edits to: kept, sum/s);
  expect((await project.status()).json).toEqual(run.json);

  const [first, second] = (await project.proctor("log", "sum", "--json")).exits(0).json.attempts;
  expect(first).toMatchObject({
    outcome: "refused",
    claimed: { exit_code: 0 },
    measured: [{ exitCode: 4 }],
  });
  expect(first).toMatchObject({ prompt: project.prompt("sum", 1), output: "All green.\n" });
  expect(second).toMatchObject({ outcome: "landed", diff: expect.stringContaining("+5") });
  const text = (await project.proctor("log", "sum", "--attempt", "1")).exits(0).stdout;
  expect(text).toMatch(/All green.*\+4.*claimed.*exit_code: 0.*measured.*exit 4.*Refused/s);
  expect(text).not.toContain("attempt 2");
  expect((await project.proctor("log", "sum", "--attempt", "3")).exits(2).stderr).toContain(
    "has had 2 attempts",
  );
  expect((await project.proctor("log", "su")).exits(2).stderr).toContain("try sum");
});

test("checks run clean on the very commit that lands, and the grade says what they proved", async ({
  project,
}) => {
  const record =
    'echo "$(git rev-parse HEAD) $PROCTOR_BASE [$(git status --porcelain --ignored)]" >> "$NOTES/seen"';
  project.create(
    sideBySide(
      writes("left", `accept-once: ${record}; touch junk.log`),
      writes("right", `accept-once: ${record}; touch stray`),
      item("old", "accept-file: plan.md"),
      item("unchanged", "accept-file: plan.md"),
    ),
    { ".gitignore": "*.log\n" },
  );
  project.agent(
    `touch agent.log; if [ $STEP = unchanged ]; then report '{"no_change":"It is there."}'; else ${WRITE}; fi`,
  );

  const run = (await project.run()).exits(0);

  expect(run.json.steps.map(({ grade }) => grade)).toEqual([
    "checked",
    "checked",
    "suite",
    "suite",
  ]);
  expect(run.step("unchanged").commit).toBeNull();
  for (const { commit } of [run.step("left"), run.step("right")]) {
    expect(project.note("seen")).toContain(
      `${commit} ${project.git("rev-parse", `${commit}^`)} []\n`,
    );
  }
  expect(project.onBranch("agent.log")).toBeNull();
});

test("work that conflicts, or breaks only once merged, goes back to an agent", async ({
  project,
}) => {
  project.create(
    sideBySide(
      item("winner"),
      item("clash", "accept: grep clash list"),
      item("caller", "accept: test -f $(cat uses)"),
    ),
    { list: "start\n", helper: "" },
  );
  project.agent(`case $STEP$TRY in
    winner1) wait_for clash; wait_for caller; echo winner >> list; mv helper renamed;;
    clash1) raise clash; wait_for landed; echo clash >> list; touch extra;;
    clash2) echo clash >> list;;
    caller1) raise caller; wait_for landed; echo helper > uses;;
    caller2) echo renamed > uses;;
  esac`);

  const running = project.run();
  await until(() => running.output.stderr.includes("winner landed"));
  project.raise("landed");
  const run = (await running).exits(0);

  expect(run.json.steps.map(({ attempts }) => attempts)).toEqual([1, 2, 2]);
  expect(run.step("winner").grade).toBe("judgment");
  expect(project.prompt("clash", 2)).toMatch(/conflicts with work that landed.*\+clash/s);
  expect(project.onBranch("list")).toBe("start\nwinner\nclash");
  expect(project.onBranch("extra")).toBe("");
});

test("a prompt too long for an argument arrives whole, and a huge line of output is cut down", {
  tags: "slow",
}, async ({ project }) => {
  const narrative = `${"Größe matters. ".repeat(30_000)}The last words.`;
  project.create(`# Plan\n\n${narrative}\n\n${inOrder(writes("a"))}`);
  project.agent(`echo opening; head -c 60000000 /dev/zero | tr '\\0' x; echo closing; ${WRITE}`);

  (await project.run()).exits(0);

  expect(project.prompt("a").includes(narrative)).toBe(true);
  const [{ output }] = (await project.proctor("log", "a", "--json")).exits(0).json.attempts;
  expect(output.length).toBeLessThan(6 * 2 ** 20);
  expect([output.slice(0, 8), output.slice(-8)]).toEqual(["opening\n", "closing\n"]);
});

test("escape codes in an agent's words, files and checks never reach the terminal", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    sideBySide(item("asks"), item("crashes"), item("fails", "accept: cat evil*; false")),
  );
  project.agent(`evil=$(printf '\\033]0;title\\007\\033[2J\\302\\233visible'); echo "$evil"; echo "$evil" > "evil$evil"
    case $STEP in asks) report '{"question":"\\u001b[2J\\u009b\\bvisible?"}';; crashes) exit 1;; esac`);

  const run = (
    await project.proctor("run", "plan.md", "--attempts=1", "--agent-cmd", project.agentCommand)
  ).exits(1);

  for (const shown of [
    run,
    await project.proctor("status"),
    await project.proctor("log", "fails"),
  ]) {
    expect(shown.all).toContain("isible");
    expect(shown.all).not.toMatch(/(?![\n\t])\p{Cc}/u);
  }
});
