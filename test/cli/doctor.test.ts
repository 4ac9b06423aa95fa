import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { test } from "../support/project.ts";

function install(project, name, script) {
  fs.rmSync(path.join(project.bin, name), { force: true });
  fs.writeFileSync(path.join(project.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

async function doctor(project, code, env = {}) {
  const { ready, findings } = (await project.start(["doctor", "--json"], { env })).exits(code).json;
  expect(ready).toBe(code === 0);
  return findings.map(({ status, topic, detail }) => `${status} ${topic}: ${detail}`).join("\n");
}

test.concurrent("doctor names what a run would use, and starts no agent", async ({ project }) => {
  install(project, "codex", 'test "$*" = --version && echo codex-cli 1.2.3');
  project.create("- A\n", {
    "package.json": '{"scripts": {"test": "test -f .env"}}',
    "package-lock.json": "{}",
    ".gitignore": ".env\n",
    ".env": "",
    "proctor.toml": 'copy = [".env"]\nagents.mine.command = "touch $NOTES/ran"\n',
  });
  const found = await doctor(project, 0);
  expect(found).not.toMatch(/^(warning|problem)/m);
  for (const fact of [
    "codex (the default): codex-cli 1.2.3",
    "set-up: npm ci",
    "tests: npm test",
    "copy: .env",
    "suite: passes in a worktree",
  ]) {
    expect(found).toContain(fact);
  }
  expect(project.note("ran")).toBeNull();
});

test.concurrent("what does not keep a run from starting is a warning", async ({ project }) => {
  install(project, "gemini", "echo damaged >&2; exit 1");
  project.create("- A\n", {
    "proctor.toml": 'check = "absent-runner -q"\nagents.claude.path = "/absent"\n',
  });
  project.write({ "draft.txt": "" });
  project.git("config", "commit.gpgSign", "true");
  project.git("config", "gpg.program", "false");
  const found = await doctor(project, 0);
  expect(found).toMatch(/^warning agent: gemini.*damaged/m);
  expect(found).toMatch(/^warning agent: \/absent/m);
  expect(found).toMatch(/^warning tests: .*needs absent-runner/m);
  expect(found).toMatch(/^warning signing: .*could not be signed/m);
  expect(found).toMatch(/^warning checkout: .*draft.txt/m);
});

test.concurrent("every obstacle to a run is listed at once", async ({ project }) => {
  project.create("- A\n", { "proctor.toml": 'setup = "absent-installer"\ncopy = ".env"\n' });
  const found = await doctor(project, 1, {
    PROCTOR_HOME: path.join(project.repo, "plan.md/store"),
  });
  expect(found.match(/(?<=^problem )[\w-]+/gm)).toEqual(["store", "agent", "set-up", "copy"]);
});

test.concurrent("doctor guides a person from an empty folder onward", { tags: "slow" }, async ({
  project,
}) => {
  install(project, "claude", "echo 2.0.0");
  expect((await project.proctor("doctor")).exits(1).stdout).toMatch(
    /✗ repository .*git init.*\n✓ agent +claude/,
  );
  project.git("init", "--quiet");
  expect(await doctor(project, 1)).toMatch(/^problem base: .*git commit/m);
  project.commit({ "proctor.toml": "jobs = many\n" });
  expect(await doctor(project, 1)).toMatch(/^problem settings: proctor.toml:1/m);
  project.write({ "proctor.toml": "jobs =\u00a02\n" });
  expect(await doctor(project, 1)).toMatch(/^problem settings: .*non-breaking/m);
  install(project, "git", "echo git version 2.30.1");
  expect(await doctor(project, 1)).toMatch(/^problem git: .*too old/m);
});

test("doctor takes the agent that its own advice names", { tags: "slow" }, async ({ project }) => {
  project.create("- A\n");
  expect(await doctor(project, 1)).toContain("--agent-cmd");
  (await project.proctor("doctor", "--agent-cmd", "true")).exits(0);
});
