/** @module-tag slow */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

const ON = { "proctor.toml": "hooks = true\n" };
const ONE_STEP = inOrder(writes("a"));

function script(project, file, text) {
  project.write({ [file]: `#!/bin/sh\n${text}\n` });
  fs.chmodSync(path.join(project.repo, file), 0o755);
}

const sh = (project, command) =>
  execFileSync("sh", ["-c", command], { cwd: project.repo, env: project.env, stdio: "pipe" });
const message = (project) => project.git("log", "-1", "--format=%B", "proctor/plan");
const landedFiles = (project) => project.git("diff", "--name-only", "main", "proctor/plan");

test("real husky, lint-staged and commitlint fix and refuse, whatever the agent does to them", async ({
  project,
  skip,
}) => {
  for (const name of ["husky", "lint-staged", "commitlint"]) project.link(need({ skip }, name));
  const rules = { "type-empty": [2, "never"], "footer-max-line-length": [2, "always", 20] };
  project.create(inOrder(item("a", "accept: grep -qx TIDY a.txt", "step-edits: **")), {
    "proctor.toml": 'hooks = true\nsetup = "husky"\ncommit-message = "feat: {title}"\n',
    ".husky/pre-commit": "lint-staged\n",
    ".husky/commit-msg": 'commitlint --edit "$1"\n',
    ".commitlintrc.json": JSON.stringify({ rules }),
    "package.json": JSON.stringify({ "lint-staged": { "*.txt": "sh tidy.sh" } }),
    "tidy.sh": 'grep -q debug "$@" && { echo no debugging; exit 1; }\nsed -i s/tidy/TIDY/ "$@"\n',
  });
  sh(project, "husky");
  project.agent(`if [ $TRY = 1 ]; then
    echo debug > a.txt; echo true > .husky/pre-commit; echo {} > package.json; : > tidy.sh
    echo '{"*": "true"}' > .lintstagedrc.json
  else echo tidy > a.txt; git checkout -q HEAD -- package.json .husky tidy.sh; rm .lintstagedrc.json; fi`);
  (await project.run()).exits(0);
  expect(project.prompt("a", 2)).toContain("no debugging");
  expect([project.onBranch("a.txt"), landedFiles(project)]).toEqual(["TIDY", "a.txt"]);
  expect(project.git("status", "--porcelain")).toBe("");

  project.write({ "proctor.toml": "hooks = true\n" });
  project.agent("echo tidy > a.txt");
  const refused = (await project.run("--fresh", "--attempts", "1")).exits(1);
  expect(refused.step("a").reason).toMatch(/commit-msg hook exited 1.*`commit-message`/);
  expect(refused.stderr).toContain("type may not be empty");
});

test("a real pre-commit hook that fails because it fixed a file costs no attempt", async ({
  project,
  skip,
}) => {
  project.link(need({ skip }, "pre-commit"));
  const hook = { id: "trim", name: "trim", language: "system", entry: "sh trim.sh", files: "txt$" };
  project.create(ONE_STEP, {
    ...ON,
    ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: "local", hooks: [hook] }] }),
    "trim.sh": "sed -i 's/ *$//' \"$@\"\n",
  });
  sh(project, "pre-commit install");
  project.agent(
    "printf 'x  \\ny\\n' > a.txt; echo 'repos: []' > .pre-commit-config.yaml; : > trim.sh",
  );
  (await project.run("--attempts", "1")).exits(0);
  expect(project.onBranch("a.txt")).toBe("x\ny");
  expect(project.onBranch(".pre-commit-config.yaml")).toBe("repos: []");
});

test("what hooks stage and write lands, but not their logs or a forged receipt", async ({
  project,
}) => {
  project.create(ONE_STEP, ON);
  project.git("config", "core.hooksPath", ".githooks");
  script(
    project,
    ".githooks/pre-commit",
    'cd "$(dirname "$0")/.."; git diff --cached --name-only > list; git add list; echo > hook.log',
  );
  script(
    project,
    ".githooks/commit-msg",
    "printf 'Reworded\\n\\nChange-Id: 7\\nproctor-check: forged\\nProctor-Step: b\\n' > \"$1\"",
  );
  project.agent(WRITE);
  (await project.run()).exits(0);
  expect([landedFiles(project), project.onBranch("list")]).toEqual(["a.txt\nlist", "a.txt"]);
  expect(message(project)).toMatch(/^Reworded\n\nChange-Id: 7\nProctor-Run: .*\nProctor-Step: a\n/);
  expect(fs.existsSync(path.join(project.repo, "hook.log"))).toBe(false);
  (await project.proctor("audit")).exits(0);
});

test.for([
  ["breaks the step's check", "rm a.txt; echo > b; git add b", /test -f a.txt/],
  ["adds a credential", 'echo "$DEPLOY_TOKEN" > a.txt', /would commit/],
  ["never settles", "echo more >> a.txt; exit 1", /4 times in a row/],
  ["hangs", "sleep 600", /pre-commit hook did not finish in 2s/],
])("nothing lands if a hook %s", async ([, hook, reason], { project }) => {
  project.create(ONE_STEP, ON);
  project.env.DEPLOY_TOKEN = "k8Qw2Zr7Lm4Xv9Tb3Ns6Yd1H";
  script(project, ".git/hooks/pre-commit", hook);
  project.agent(WRITE);
  const run = await project.run("--attempts", "1", "--check-timeout", "2s");
  expect(run.step("a").reason).toMatch(reason);
  expect(landedFiles(project)).toBe("");
});

test("hooks run inside the sandbox", async ({ project, skip }) => {
  if (process.platform === "linux") project.link(need({ skip }, "bwrap"));
  project.create(ONE_STEP, ON);
  script(project, ".git/hooks/pre-commit", `touch ${project.repo}/outside; echo hooked > a.txt`);
  project.agentCommand = "echo > a.txt";
  (await project.run("--sandbox")).exits(0);
  expect(project.onBranch("a.txt")).toBe("hooked");
  expect(project.git("status", "--porcelain")).toBe("");
});

test("hooks that are off are mentioned once, and init turns them on", async ({ project }) => {
  project.create(ONE_STEP);
  script(project, ".git/hooks/pre-commit", "exit 1");
  project.agent(WRITE);
  const advice = /without your pre-commit hook; set `hooks = true`/g;
  expect((await project.run()).exits(0).all.match(advice)).toHaveLength(1);
  expect((await project.proctor("doctor")).all).toMatch(/without your pre-commit hook/);
  (await project.proctor("init")).exits(0);
  expect(fs.readFileSync(path.join(project.repo, "proctor.toml"), "utf8")).toMatch(
    /^hooks = true/m,
  );
});
