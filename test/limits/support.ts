// A script that speaks Claude Code's stream, so that a run can meet a provider's refusals without
// the real CLI.
import fs from "node:fs";
import path from "node:path";
import { stringify } from "smol-toml";
import { quote } from "../../src/text/shell.ts";
import { prints } from "../agents/job.ts";

export const succeeds = (costUsd = 0, tokens = 0) =>
  prints({
    type: "result",
    is_error: false,
    total_cost_usd: costUsd,
    modelUsage: { m: { inputTokens: tokens } },
  });

export const refused = (status, words) =>
  `${prints({ type: "result", is_error: true, api_error_status: status, result: words })}; exit 1`;

/**
 * The `[agents.NAME]` settings of a CLI that runs the project's scripted agent, which knows it as
 * `$AGENT`.
 */
export function scriptedCli(project, name, settings = {}) {
  const program = path.join(project.dir, `${name}.sh`);
  fs.writeFileSync(program, `#!/bin/sh\nAGENT=${quote(name)} exec ${project.agentCommand}\n`, {
    mode: 0o755,
  });
  return { kind: "claude", path: program, ...settings };
}

export const configured = (settings) => ({ "proctor.toml": stringify(settings) });

/** Runs the plan with the agents of `proctor.toml`. */
export const runPlan = (project, ...flags) => project.proctor("run", "plan.md", "--json", ...flags);

export const attemptsOf = async (project, step) =>
  (await project.proctor("log", step, "--json")).exits(0).json.attempts;
