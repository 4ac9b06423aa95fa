// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { fleetTest } from "../fleet/support.ts";
import { inOrder, item, WRITE } from "../support/project.ts";

const test = fleetTest();

const NAMES = ["GH_TOKEN", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN", "GH_PAT"];
const TOKENS = Object.fromEntries(NAMES.map((name) => [name, "the-token-of-the-forge"]));
const records = (name) => `env > $NOTES/env-${name}`;

function create(project, settings) {
  project.create(inOrder(item("a", `accept: ${records("check")}; test -f a.txt`)), {
    "proctor.toml": `setup = '${records("setup")}'\n${settings}`,
  });
  project.agent(`${records("agent")}; ${WRITE}`);
  Object.assign(project.env, TOKENS, { PACKAGES_TOKEN: "the-token-for-packages" });
}

function expectNoToken(project, ...programs) {
  for (const program of programs) {
    expect(project.note(`env-${program}`), program).toContain("PACKAGES_TOKEN");
    expect(project.note(`env-${program}`), program).not.toContain(TOKENS.GH_TOKEN);
  }
}

test("nothing that a run starts gets the forge's token", async ({ project }) => {
  const service = `start = '${records("service")}; sleep 600'\nready = 'test -s $NOTES/env-service'`;
  create(project, `hooks = true\nnotify = '${records("notify")}'\n[services.web]\n${service}`);
  const hook = path.join(project.repo, ".git/hooks/pre-commit");
  fs.mkdirSync(path.dirname(hook), { recursive: true });
  fs.writeFileSync(hook, `#!/bin/sh\n${records("hook")}`, { mode: 0o755 });
  (await project.run()).exits(0);
  expectNoToken(project, "agent", "check", "setup", "service", "hook", "notify");
});

test("nor does anything on a worker", async ({ project, fleet }) => {
  create(project, "");
  fleet.worker("one");
  (await fleet.run()).exits(0);
  expect(project.note("env-agent")).toContain("WORKER=one");
  expectNoToken(project, "agent", "check", "setup");
});

test("a project can give a token on purpose", async ({ project }) => {
  create(project, '[env]\nGITHUB_TOKEN = "$PACKAGES_TOKEN"');
  (await project.run()).exits(0);
  expect(project.note("env-setup")).toContain("GITHUB_TOKEN=the-token-for-packages");
  expectNoToken(project, "agent", "check", "setup");
});
