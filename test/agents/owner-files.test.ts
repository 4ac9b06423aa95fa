// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { configured } from "../limits/support.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const LIST = "find . -name .git -prune -o -type f -print | cut -c3- | LC_ALL=C sort";
const landed = (project) => project.git("diff", "--name-only", "main", "proctor/plan").split("\n");

test("the agents' untracked files reach each attempt afresh, and no check or commit", async ({
  project,
}) => {
  project.create(
    inOrder(writes("a", "accept: test -f a.txt && test ! -e CLAUDE.md"), writes("b")),
    {
      ".gitignore": "CLAUDE.md\n.env\n.claude/answers\n",
      ".claude/settings.json": "{}",
      "AGENTS.md": "committed",
      "api/index.js": "",
      ...configured({ hidden: [".claude/answers"], setup: "touch made", copy: [".mcp.json"] }),
    },
  );
  const local = [
    ...[".claude/hooks/guard.sh", ".claude/settings.local.json", ".codex/config.toml"],
    ...[".gemini/settings.json", ".mcp.json", "CLAUDE.md", "api/AGENTS.override.md"],
    ...["api/CLAUDE.md", "opencode.json"],
  ];
  const others = [
    ...[".env", ".claude/answers/key", ".claude/worktrees/old/CLAUDE.md", ".codex/auth.json"],
    ...[".claude/scheduled_tasks.lock", ".opencode/node_modules/x/index.js", "AGENTS.md"],
  ];
  project.write(Object.fromEntries([...local, ...others].map((file) => [file, "mine\n"])));
  fs.chmodSync(path.join(project.repo, ".claude/hooks/guard.sh"), 0o755);
  fs.symlinkSync("CLAUDE.md", path.join(project.repo, "GEMINI.md"));
  fs.symlinkSync(".", path.join(project.repo, ".claude/hooks/loop"));
  project.agent(`${LIST} > "$NOTES/files-$STEP"
    test -x .claude/hooks/guard.sh && cat CLAUDE.md GEMINI.md AGENTS.md > "$NOTES/text-$STEP"
    echo changed | tee CLAUDE.md GEMINI.md opencode.json; rm -r .gemini; git add -f .
    echo new > ".claude/hooks/$STEP.sh"; ${WRITE}`);

  const run = (await project.run("--attempts", "1", "--jobs", "1")).exits(0);

  expect(run.json.warnings).toContain(
    "The run will not see your uncommitted changes to AGENTS.md.",
  );
  const tracked = project.git("ls-files").split("\n");
  expect(project.note("files-a").trim().split("\n")).toEqual(
    [...tracked, ...local, "GEMINI.md", "made"].sort(),
  );
  expect(project.note("files-b")).toContain(".gemini/settings.json");
  expect([project.note("text-a"), project.note("text-b")]).toEqual(
    Array(2).fill("mine\nmine\ncommitted"),
  );
  expect(landed(project).filter((file) => file !== "plan.md")).toEqual([
    ".claude/hooks/a.sh",
    ".claude/hooks/b.sh",
    "a.txt",
    "b.txt",
  ]);
  expect(fs.readFileSync(path.join(project.repo, "CLAUDE.md"), "utf8")).toBe("mine\n");
});

test("they do not land with the work of a run that was killed", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.write({ "AGENTS.md": "mine" });
  project.agent(`${WRITE}; test -e "$NOTES/up" || { touch "$NOTES/up"; sleep 600; }`);
  const first = project.run();
  await project.raised("up");
  first.child.kill("SIGKILL");
  await first;

  (await project.run()).exits(0);

  expect(landed(project).filter((file) => file !== "plan.md")).toEqual(["a.txt"]);
});

test("the agent that drafts a plan gets them too", async ({ project }) => {
  project.create("");
  project.write({ "AGENTS.md": "mine" });
  project.agent(`cp AGENTS.md "$NOTES/seen"; echo '${inOrder(writes("a"))}' > "$PROCTOR_DRAFT"`);
  const flags = ["--agent-cmd", project.agentCommand, "-o", "new.md"];

  (await project.proctor("draft", "Add a", ...flags)).exits(0);

  expect(project.note("seen")).toBe("mine");
});

test("too many of them stop the run, and the message names where", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.write({ ".claude/data.bin": "" });
  fs.truncateSync(path.join(project.repo, ".claude/data.bin"), 201 * 2 ** 20);
  project.agent(WRITE);

  const run = await project.run("--attempts", "1");

  expect(run.all).toContain("200 MB at .claude/data.bin");
  expect(project.starts()).toEqual([]);
});
