import type { Command } from "commander";

/** For a flag that may be repeated. `earlier` is false after `--no-NAME`. */
export const collect = (value: string, earlier: string[] | false = []) => [
  ...(earlier || []),
  value,
];

/** The help of flags that several commands share, so that each reads the same everywhere. */
export const HELP = {
  agent: "claude, codex, opencode, gemini or one from proctor.toml (default: the first on PATH)",
  agentCmd: "use this shell command as the agent",
  checkTimeout: "time for one check (default: 10m)",
  sandbox: "confine agents, checks and set-up to their worktrees",
  sandboxChecks: "confine checks and set-up to their worktrees",
  sandboxWrite: "let the sandbox write here too; repeatable",
  setup: "prepare each worktree with this command (default: install from the lockfile)",
  stall: "time that an agent may be silent (default: chosen for each agent)",
  strict: "refuse a step that has no check of its own",
  taskQueue: "prefix of the Temporal queues (default: proctor)",
  timeout: "time for one attempt (default: 30m)",
} as const;

/** Adds a command that acts on one run. */
export function onRun(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option("--run <plan>", "choose the run by its plan, if there are several");
}
