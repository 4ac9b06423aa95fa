import { type Command, Option } from "commander";
import { DIALECT_NAMES } from "../../plan/dialects/names.ts";
import { collect, onRun } from "./parts.ts";

export function addPlanCommands(program: Command): void {
  program.commandsGroup("Run a plan:");
  program
    .command("run <plan>")
    .description("run a plan, or resume it")
    .optionsGroup("Agents:")
    .option("--agent <name>", "claude, codex, opencode, gemini or one from proctor.toml (default: the first on PATH)")
    .option("--agent-cmd <command>", "use a shell command as the agent")
    .option("-j, --jobs <n>", "agents at once (default: 4)")
    .option("--attempts <n>", "tries for each step (default: 3)")
    .option("--sandbox", "confine agents, checks and set-up to their worktrees")
    .option("--no-sandbox", "do not, whatever proctor.toml says")
    .option("--sandbox-write <path>", "let them write here too; repeatable", collect)
    .option("--fallback <agent>", "stands in while the agent is at its usage limit; repeatable", collect)
    .option("--fanout <mode>", "squad: an agent for each step; native: one agent's subagents (default: squad)")
    .optionsGroup("Verification:")
    .option("--check <command>", "every landing must pass it; repeatable (default: the project's tests)", collect)
    .option("--final-check <command>", "only the final tip must pass it; repeatable", collect)
    .option("--setup <command>", "prepares a worktree (default: install from the lockfile)")
    .option("--verify-jobs <n>", "checks at once (default: as --jobs)")
    .option("--test-edits <mode>", "review or allow changes to passing tests (default: review)")
    .option("--reviewer <agent>", "have another agent read each change; it can refuse, and never complete")
    .option("--strict", "refuse a plan in which a step has no check of its own")
    .optionsGroup("The branch:")
    .option("--branch <name>", "where to land (default: proctor/<plan's name>)")
    .option("--base <ref>", "where a new run starts (default: HEAD)")
    .option("--fresh", "start over, keeping the old tip under refs/proctor/")
    .option("--pr", "push it and open or update a pull request, as a draft unless the run completes")
    .optionsGroup("Many machines:")
    .option("--temporal <host:port>", "send attempts to workers, through this Temporal server")
    .option("--git-remote <url>", "the repository through which commits travel")
    .option("--task-queue <name>", "the stem of the queues' names (default: proctor)")
    .option("--worker-silence <duration>", "replace a worker that is silent for this long (default: 20s)")
    .option("--verifiers", "send checks to trusted workers too")
    .option("--verifier-namespace <name>", "the same, in a Temporal namespace of their own")
    .optionsGroup("Limits, with durations like 90s, 5m or 2h:")
    .option("--stall <duration>", "an agent's silence (default: chosen for each agent)")
    .option("--timeout <duration>", "one attempt (default: 30m)")
    .option("--check-timeout <duration>", "one check (default: 10m)")
    .option("--setup-timeout <duration>", "one set-up command (default: 20m)")
    .option("--limit-wait <duration>", "the wait for a usage limit to lift (default: 12h)")
    .option("--max-cost <usd>", "start no attempt once the run has cost this much")
    .option("--max-tokens <n>", "the same, in tokens")
    .option("--max-time <duration>", "the same, in the time that the run has been up")
    .optionsGroup("Options:")
    .option("--dialect <name>", "read the plan this way, whatever it looks like; as for plan")
    .option("--detach", "run in the background")
    .option("--no-detach", "run here, whatever proctor.toml says")
    .addOption(new Option("--background").hideHelp())
    .option("--notify <command>", "is run when the run needs you, and when it ends")
    .option("--wait", "stay up for answers and approvals (default: on a terminal, or with --detach)")
    .option("--no-wait", "exit 3 when all that is left waits for a person")
    .option("--json", "print one JSON object at the end; progress goes to stderr");
  program
    .command("plan <file>")
    .description("show what would run, in what order, with which checks")
    .addOption(new Option("--dialect <name>", "read the plan this way, whatever it looks like").choices(DIALECT_NAMES))
    .option("--strict", "refuse a step that has no check of its own")
    .option("--json", "print JSON");

  program
    .command("draft [goal...]")
    .description("have an agent write a plan, with a check for each step")
    .option("--from <file>", "give checks to this existing plan")
    .option("-o, --output <file>", "where to write it (default: a new file)")
    .option("--agent <name>", "as for run")
    .option("--agent-cmd <command>", "as for run; it writes the plan to $PROCTOR_DRAFT")
    .option("--attempts <n>", "tries at a valid plan (default: 3)")
    .option("--setup <command>", "as for run")
    .option("--stall <duration>", "as for run")
    .option("--timeout <duration>", "as for run")
    .option("--check-timeout <duration>", "as for run")
    .option("--sandbox", "confine the agent, and the trial of its checks");

  onRun(program, "tick [plan]", "mark the verified steps done in the plan's own file").option(
    "--dry-run",
    "only list them",
  );
}
