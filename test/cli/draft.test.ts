import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { test } from "../support/project.ts";

const draft = (project, ...args) =>
  project.proctor("draft", "--agent-cmd", project.agentCommand, ...args);
const writing = (text) => `cat > "$PROCTOR_DRAFT" <<'END'\n${text}\nEND`;
const read = (project, file) => fs.readFileSync(path.join(project.repo, file), "utf8");

test("errors go back until the plan is valid, idle checks are named, and nothing else changes", async ({
  project,
}) => {
  project.create("Somebody's own file.\n", { "lib.txt": "old\n" });
  const valid =
    "## Build\n\n- Add a parser `accept: test -f parser.txt`\n- Tidy up `accept: test -f lib.txt`";
  project.agent(`echo spoilt > lib.txt; touch parser.txt
    if [ $TRY = 1 ]; then ${writing("## Build\n\n- Add a parser\n- Tidy up `acept: true`")}
    else ${writing(valid)}
    fi`);

  const { stdout } = (await draft(project, "Parse", "$(things)")).exits(0);

  expect(project.prompt("draft", 1)).toContain("Parse $(things)");
  expect(project.prompt("draft", 2)).toMatch(
    /PROCTOR_DRAFT\.md:3: .*no check[\s\S]*PROCTOR_DRAFT\.md:4: .*acept/,
  );
  expect(stdout.match(/^! .*/gm)).toEqual([
    expect.stringMatching(/plan-2\.md:4: `test -f lib\.txt` passes already/),
  ]);
  expect(read(project, "plan-2.md")).toBe(`${valid}\n`);
  expect(project.git("status", "--porcelain")).toBe("?? plan-2.md");
  expect(project.git("branch", "--list", "proctor/*")).toBe("");
});

test("--from hands over the old plan, and says when a step may have been lost", {
  tags: "slow",
}, async ({ project }) => {
  project.create("1. Parse the header\n2. Parse the rows\n");
  project.agent(writing("1. Parse the header `accept-file: header.txt`"));

  const { stdout } = (await draft(project, "--from", "plan.md")).exits(0);

  expect(project.prompt("draft")).toContain("2. Parse the rows");
  expect(stdout).toContain("plan.md has 2 steps to do, and the draft has 1");
  (await project.proctor("plan", "plan.proctor.md", "--strict")).exits(0);
});

test("a draft that never becomes valid is kept, and a question ends the drafting", {
  tags: "slow",
}, async ({ project }) => {
  project.create("");
  project.agent(writing("- No check here"));
  expect(
    (await draft(project, "Goal", "-o", "mine.md", "--attempts", "2")).exits(1).stderr,
  ).toContain("in 2 attempts");
  expect(read(project, "mine.md")).toBe("- No check here\n");
  expect((await draft(project, "Goal", "-o", "mine.md")).exits(2).stderr).toContain(
    "already exists",
  );
  expect((await draft(project, "x".repeat(100_001))).exits(2).stderr).toContain(
    "limit of 100,000 characters",
  );

  project.agent(`report '{"question": "Which format?"}'`);
  expect((await draft(project, "Goal")).exits(1).stderr).toContain("Which format?");
  expect(project.starts()).toHaveLength(3);
});

test("the example in the prompt is itself a valid plan", async ({ project }) => {
  project.create("");
  project.agent(
    `sed -n '/^\`\`\`md$/,/^\`\`\`$/p' "$NOTES/prompt-draft-$TRY" | sed '1d;$d' > PROCTOR_DRAFT.md`,
  );
  (await draft(project, "Goal", "--attempts", "1")).exits(0);
  expect((await project.proctor("plan", "plan-2.md", "--json")).json.steps).toHaveLength(4);
});
