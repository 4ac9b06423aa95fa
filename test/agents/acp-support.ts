import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent } from "../../src/agents/registry.ts";

const AGENT = fileURLToPath(new URL("acp-agent.mjs", import.meta.url));

/** The `[agents.NAME]` entry of an agent that follows `steps`: see acp-agent.mjs. */
export function scriptedSettings(project, steps, script = {}) {
  const file = path.join(fs.mkdtempSync(path.join(project.dir, "acp-")), "script.json");
  fs.writeFileSync(file, JSON.stringify({ steps, ...script }));
  return { kind: "acp", path: process.execPath, args: [AGENT, file] };
}

export const scripted = (project, steps, { model, ...script } = {}) =>
  createAgent("scripted", { ...scriptedSettings(project, steps, script), model }, project.env);

/** What the agent was told and answered, after its session was opened. */
export const heard = (project) =>
  project
    .note("heard")
    .trim()
    .split("\n")
    .filter((line) => line !== "session/new");

export const edit = (...paths) => ({ kind: "edit", locations: paths.map((path) => ({ path })) });
