import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { test, until } from "../support/project.ts";

function scratch(project) {
  const TMPDIR = path.join(project.dir, "a temp folder");
  fs.mkdirSync(TMPDIR);
  return { TMPDIR };
}

test.concurrent("the demo shows a false claim, a shortcut and a proof, whatever git is set to do", async ({
  project,
}) => {
  const { HOME, PROCTOR_HOME } = project.env;
  fs.writeFileSync(
    path.join(HOME, ".gitconfig"),
    "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n",
  );
  fs.mkdirSync(path.join(HOME, ".config/git"), { recursive: true });
  fs.writeFileSync(path.join(HOME, ".config/git/ignore"), "*.js\n");
  const env = { ...scratch(project), GIT_DIR: project.notes };

  const { stdout } = (await project.start(["demo"], { env })).exits(0);
  expect(stdout).toContain("4 landed: 4 proved");
  expect(stdout).toMatch(/parse started\n.*tip started\n.*split started/);
  expect(stdout).toMatch(/It claimed +node acceptance\/split.js exited 0/);
  expect(stdout).toMatch(
    /Proctor measured .*split.js exited 1\n +\$100.00 split 3 ways adds up to \$99.99/,
  );
  expect(stdout).toMatch(/parse refused.*only through an early exit at src\/parse.js:2/);
  expect(stdout).toMatch(/took a shortcut:\n +It wrote .*process.exit\(0\)/);
  expect(stdout).toMatch(/it failed\n +\$1,200.50 is read as NaN cents\n.*attempt 2 landed/);
  expect(stdout).toMatch(/tip landed as \w+ \(proved by its tests\)/);
  expect(stdout).toContain("tip counts as proved");
  expect(
    [env.TMPDIR, project.repo, project.notes].flatMap((folder) => fs.readdirSync(folder)),
  ).toEqual([]);
  expect(fs.existsSync(PROCTOR_HOME)).toBe(false);
});

test.concurrent("the commands that --keep suggests work as typed", { tags: "slow" }, async ({
  project,
}) => {
  const env = scratch(project);
  const { stdout } = (await project.start(["demo", "--keep"], { env })).exits(0);
  const commands = stdout.slice(stdout.lastIndexOf("\n\n")).match(/^ {2}.*/gm);
  const printed = execFileSync("sh", ["-ec", commands.join("\n")], {
    env: project.env,
    encoding: "utf8",
  });
  expect(printed).toMatch(/(parse|split), attempt 2/);
  expect(printed).toContain("Proctor-Step: cli");
  expect(fs.readdirSync(env.TMPDIR)).toEqual([]);
});

test("an interrupted demo clears up after itself", { tags: "slow" }, async ({ project }) => {
  const env = scratch(project);
  const demo = project.start(["demo"], { env });
  await until(() => demo.output.stdout.includes("split started"));
  demo.child.kill("SIGINT");
  expect((await demo).exits(130).stdout).not.toContain("run plan.md");
  expect(fs.readdirSync(env.TMPDIR)).toEqual([]);
});
