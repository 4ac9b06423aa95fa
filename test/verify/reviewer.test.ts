import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { reviewPrompt } from "../../src/agents/review-prompt.ts";
import { inOrder, sideBySide, test, WRITE, writes } from "../support/project.ts";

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

test("a reviewer's report that cannot be read is not consent, and having none is", async ({
  project,
}) => {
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
  const promptFor = (patch) =>
    reviewPrompt(
      { step: { text: "" }, instructions: [], patch, files: ["mid.js"], report: {} },
      "",
    );
  expect(promptFor("+a")).not.toContain("incomplete");
  expect(promptFor("+".repeat(201_000))).toMatch(/incomplete: 1,000 characters.*mid\.js/s);
  expect(promptFor("Binary files a/mid.js and b/mid.js differ")).toMatch(
    /incomplete: it has no lines for 1 file/,
  );
});
