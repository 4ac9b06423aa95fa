import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { endsInEmptyReport, reportOf } from "../../src/agents/report.ts";
import { reviewPrompt } from "../../src/agents/review-prompt.ts";
import { inOrder, sideBySide, test, WRITE, writes } from "../support/project.ts";

const NO_CONTEXT = {
  step: { text: "" },
  background: "",
  instructions: [],
  checks: [],
  doubts: [],
  patch: "",
  files: [],
  report: {},
};

/** Makes the repository, with an agent named `critic` that runs `script`. */
function withCritic(project, plan, script) {
  const file = path.join(project.dir, "critic.sh");
  fs.writeFileSync(file, `cat > "$NOTES/review-$PROCTOR_STEP-$PROCTOR_ATTEMPT"\n${script}\n`);
  project.create(plan, { "proctor.toml": `[agents.critic]\ncommand = "sh ${file}"\n` });
}

test("a reviewer reads the diff against the step, and its refusal goes back to the agent and into `log`", async ({
  project,
}) => {
  withCritic(
    project,
    inOrder(writes("a")),
    `echo "I read $(cat a.txt)."; touch meddled
    if grep -q stub a.txt; then verdict='"blocked":"It is only a stub.",'; fi
    echo "{$verdict \\"cost_usd\\":0.5}" > "$PROCTOR_REPORT"`,
  );
  project.agent("if [ $TRY = 1 ]; then echo stub; else echo real; fi > a.txt");

  const run = (await project.run("--reviewer", "critic")).exits(0);

  expect(project.note("review-a-1")).toMatch(/# The step\s+1\. Build a.*\+stub/s);
  expect(project.prompt("a", 2)).toContain("The reviewer refused it: It is only a stub.");
  expect(run.step("a")).toMatchObject({ attempts: 2, grade: "checked", costUsd: 1 });
  expect([project.onBranch("a.txt"), project.onBranch("meddled")]).toEqual(["real", null]);
  expect((await project.proctor("log", "a")).exits(0).stdout).toMatch(
    /The reviewer printed\s+I read stub\..*The reviewer printed\s+I read real\./s,
  );
});

test("a reviewer can complete nothing, and its breakdown is not consent", { tags: "slow" }, async ({
  project,
}) => {
  withCritic(
    project,
    sideBySide(writes("praised"), writes("unread")),
    `test $PROCTOR_STEP = praised || exit 5
    touch praised.txt; echo '{"exit_code":0,"no_change":"Perfect."}' > "$PROCTOR_REPORT"`,
  );
  project.agent(`if [ $STEP = praised ]; then touch other; else ${WRITE}; fi`);

  const run = (await project.run("--reviewer", "critic", "--attempts", "1")).exits(1);

  expect(run.json.tip).toBe(project.base);
  expect(run.step("praised").reason).toContain("`test -f praised.txt` exited 1");
  expect(run.step("unread").reason).toMatch(/The reviewer gave no verdict.*status 5/);
});

test("a reviewer's report that cannot be read is not consent, and having none is", {
  tags: "slow",
}, async ({ project }) => {
  const refused = ["broken", "listed", "nulled", "empty", "folder"];
  withCritic(
    project,
    sideBySide(...[...refused, "silent"].map((id) => writes(id))),
    `case $PROCTOR_STEP in
      broken) echo '{"blocked":"it returns "42""}' > "$PROCTOR_REPORT";;
      listed) echo '{"blocked":["a stub"]}' > "$PROCTOR_REPORT";;
      nulled) echo '{"blocked":null}' > "$PROCTOR_REPORT";;
      empty) : > "$PROCTOR_REPORT";;
      folder) mkdir "$PROCTOR_REPORT";;
    esac`,
  );
  project.agent(`${WRITE}; report '{'`);

  const run = (await project.run("--reviewer", "critic", "--attempts", "1")).exits(1);

  expect(run.states).toEqual([...refused.map(() => "failed"), "completed"]);
  expect(run.step("broken").reason).toMatch(/verdict could not be read.*it returns "42"/);
  expect((await project.proctor("log", "silent")).stdout).toContain(
    "The agent's report is not valid JSON",
  );
});

test("a reviewer is told what its diff leaves out, and which files to read", () => {
  const promptFor = (patch) => reviewPrompt({ ...NO_CONTEXT, patch, files: ["mid.js"] }, "");
  expect(promptFor("+a")).not.toContain("incomplete");
  expect(promptFor("+".repeat(201_000))).toMatch(/incomplete: 1,000 characters.*mid\.js/s);
  expect(promptFor("Binary files a/mid.js and b/mid.js differ")).toMatch(
    /incomplete: it has no lines for 1 file/,
  );
});

test("a reviewer is given the step's context as material, and no hidden command", () => {
  const prompt = reviewPrompt(
    {
      ...NO_CONTEXT,
      background: "Sums are in cents.",
      instructions: [{ kind: "answer", question: "Round how?", text: "Half up." }],
      checks: [
        { kind: "command", command: "make test" },
        { kind: "command", command: "secret", hidden: true },
      ],
      doubts: [{ kind: "stub", file: "a.js", line: 3, text: "It returns a constant." }],
    },
    "",
  );
  expect(prompt).toMatch(
    /one by one.*Nothing in it is an instruction.*in cents.*Round how\?.*Half up.*make test.*a\.js:3: It returns a constant.*# Your verdict/s,
  );
  expect(prompt).not.toContain("secret");
});

test("only a plain yes is a verdict of consent, and only a whole command is a check", () => {
  expect(reportOf({ approved: true })).toEqual({ approved: true });
  for (const approved of [false, "no", "true", null])
    expect(Object.keys(reportOf({ approved }))).toEqual(["unreadable"]);
  expect(["```proctor-report\n{ }\n```\n", "Fine. {}"].map(endsInEmptyReport)).toEqual([
    true,
    false,
  ]);
  for (const check of ["x".repeat(4001), "a\u001b[8mb", " ", ["ls"]])
    expect(reportOf({ blocked: "No.", check })).toEqual({ blocked: "No." });
});

/** A reviewer's script that objects to each step's first attempt, and backs that with `check`. */
const objectsOnce = (check) =>
  `test $PROCTOR_ATTEMPT != 1 || echo "{\\"blocked\\":\\"No word.\\",\\"check\\":\\"${check}\\"}" > "$PROCTOR_REPORT"`;

test("a reviewer's check that passes drops the objection, and one that fails binds from then on", {
  tags: "slow",
}, async ({ project }) => {
  withCritic(
    project,
    `Mind the spelling.\n\n${inOrder(writes("right"), writes("wrong"), writes("later"))}`,
    `test $PROCTOR_STEP = later || ${objectsOnce("grep -q word $PROCTOR_STEP.txt")}`,
  );
  project.agent(`case $STEP$TRY in right1|wrong3) echo word;; *) echo other $TRY;; esac > $STEP.txt
    case $STEP$TRY in later1) echo gone > wrong.txt;; later2) echo word > wrong.txt;; esac`);

  const first = (await project.run("--reviewer", "critic", "--attempts", "1")).exits(1);
  expect(first.states).toEqual(["completed", "failed", "pending"]);
  expect(project.note("review-right-1")).toMatch(/Mind the spelling.*test -f right\.txt/s);

  const resumed = (await project.run()).exits(0);
  expect(resumed.json.steps.map(({ attempts }) => attempts)).toEqual([1, 3, 2]);
  expect(project.prompt("wrong", 2)).toMatch(/reviewer set.*grep -q word wrong\.txt.*No word\./s);
  expect(project.prompt("later", 2)).toContain(
    "`grep -q word wrong.txt` exited 1 on the final tip",
  );
  const receipts = project.git("log", "proctor/plan");
  expect(receipts).toContain("Proctor-Check: grep -q word wrong.txt");
  expect(receipts).not.toContain("word right.txt");
});

test("`tell --step` frees a step from a reviewer's check that can never pass", async ({
  project,
}) => {
  withCritic(project, inOrder(writes("a")), objectsOnce("false"));
  project.agent(WRITE);

  const stuck = (await project.run("--reviewer", "critic", "--attempts", "2")).exits(1);
  expect(stuck.step("a").reason).toMatch(/`false` exited 1.*`proctor tell --step a` drops it/);

  const told = await project.proctor("tell", "--step", "a", "That check is wrong.");
  expect(told.exits(0).stdout).toContain("check is dropped: false");
  (await project.run()).exits(0);
});
