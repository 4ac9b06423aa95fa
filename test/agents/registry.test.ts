import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { createAgent, installedAgents, KNOWN_AGENTS } from "../../src/agents/registry.ts";
import { UserError } from "../../src/errors.ts";
import { test } from "../support/project.ts";
import { standIn, work } from "./job.ts";

const NOTE_ARGUMENTS = 'echo "$*" > "$NOTES/arguments"';

function install(project, name) {
  fs.writeFileSync(path.join(project.bin, name), `#!/bin/sh\n${NOTE_ARGUMENTS}`, { mode: 0o755 });
  return { name, path: path.join(project.bin, name) };
}

test("installed agents are listed in order of preference, and none is started", ({ project }) => {
  const [gemini, codex] = [install(project, "gemini"), install(project, "codex")];
  expect(KNOWN_AGENTS).toEqual(["claude", "codex", "opencode", "gemini"]);
  expect(installedAgents({ ...project.env, PATH: project.bin })).toEqual([codex, gemini]);
  expect(project.note("arguments")).toBeNull();
});

test("an agent with a name of its own gets its kind's program, its model and its arguments", async ({
  project,
}) => {
  install(project, "codex");
  const agent = createAgent(
    "quick",
    { kind: "codex", model: "small", args: ["--ephemeral"] },
    { PATH: project.bin },
  );
  await work(project, agent);
  expect(agent.name).toBe("quick");
  expect(project.note("arguments")).toMatch(
    /^exec .*--sandbox workspace-write .*--model small --ephemeral$/m,
  );
});

test("a permission flag in `args` replaces the default, which the CLI would refuse beside it", async ({
  project,
}) => {
  await work(
    project,
    standIn(project, "codex", [NOTE_ARGUMENTS], { args: ["--sandbox=read-only"] }),
  );
  expect(project.note("arguments").match(/--sandbox\S*/g)).toEqual(["--sandbox=read-only"]);
});

test.for([
  ["constructor", undefined, /no agent called "constructor"; use one of claude, codex/],
  ["mine", { kind: "cladue" }, /no agent called "cladue"/],
  ["claude", undefined, /claude is not on PATH; install it/],
  ["claude", { path: "/no/such" }, /\/no\/such is not a program .* \[agents\.claude\]/],
])("%s with settings %j is refused with the cause", ([name, settings, message], { project }) => {
  const create = () => createAgent(name, settings, { PATH: project.bin });
  expect(create).toThrow(UserError);
  expect(create).toThrow(message);
});
