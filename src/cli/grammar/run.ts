import { type Command, Option } from "commander";
import { collect, HELP } from "./parts.ts";

/** All but `--agent`, which `run` always has so that the main help shows it to take flags. */
export function addRunFlags(run: Command): void {
  run
    .option("--agent-cmd <command>", HELP.agentCmd)
    .option("-j, --jobs <n>", "agents at once (default: 4)")
    .option("--attempts <n>", "attempts for each step (default: 3)")
    .option("--fallback <agent>", "use this agent during a usage limit; repeatable", collect)
    .option(
      "--fanout <mode>",
      "squad: an agent a step; native: one agent's subagents (default: squad)",
    )
    .optionsGroup("Verification:")
    .option(
      "--check <command>",
      "every landing must pass it; repeatable (default: the project's tests)",
      collect,
    )
    .option("--no-check", "run no plan-wide check, and forget an earlier --check")
    .option("--final-check <command>", "only the final tip must pass it; repeatable", collect)
    .option("--no-final-check", "run no final check, and forget an earlier --final-check")
    .option("--setup <command>", HELP.setup)
    .option("--verify-jobs <n>", "checks at once (default: the same as --jobs)")
    .option("--test-edits <mode>", "review or allow edits to passing tests (default: review)")
    .option("--reviewer <agent>", "let this agent read each change, and refuse it")
    .option("--no-reviewer", "use no reviewer, and forget an earlier --reviewer")
    .option("--strict", HELP.strict)
    .optionsGroup("Branch:")
    .option("--branch <name>", "where steps land (default: proctor/<plan's name>)")
    .option("--base <ref>", "where a new run starts (default: HEAD)")
    .option("--fresh", "start over, keeping the old tip under refs/proctor/")
    .option("--pr", "push the branch, and open or update a pull request")
    .option("--no-pr", "push nothing, whatever proctor.toml says")
    .optionsGroup("Sandbox:")
    .option("--sandbox", HELP.sandbox)
    .option("--no-sandbox", "confine nothing, and forget an earlier --sandbox")
    .option("--sandbox-write <path>", HELP.sandboxWrite, collect)
    .optionsGroup("Many machines:")
    .option("--temporal <host:port>", "send attempts to workers, through this Temporal server")
    .option("--git-remote <url>", "exchange commits with workers through this remote")
    .option("--task-queue <name>", HELP.taskQueue)
    .option("--worker-silence <duration>", "time that a worker may be silent (default: 20s)")
    .option("--verifiers", "send checks to trusted workers too")
    .option("--verifier-namespace <name>", "send checks to workers in this Temporal namespace")
    .optionsGroup("Time limits, like 90s, 5m or 2h:")
    .option("--stall <duration>", HELP.stall)
    .option("--timeout <duration>", HELP.timeout)
    .option("--check-timeout <duration>", HELP.checkTimeout)
    .option("--setup-timeout <duration>", "time for one set-up command (default: 20m)")
    .option("--limit-wait <duration>", "time to wait out a usage limit (default: 12h)")
    .optionsGroup("Caps, past which no attempt starts:")
    .option("--max-cost <usd>", "the run's cost, in US dollars")
    .option("--max-tokens <n>", "the run's tokens")
    .option("--max-time <duration>", "the time that the run has been up")
    .optionsGroup("Options:")
    .option("--dialect <name>", "read the plan in this dialect; plan --help lists them")
    .option("--detach", "run in the background")
    .option("--no-detach", "run in the foreground, whatever proctor.toml says")
    .addOption(new Option("--background").hideHelp())
    .option("--notify <command>", "run this command when you are needed, and at the end")
    .option(
      "--wait",
      "stay up for answers and approvals (default: on a terminal, or with --detach)",
    )
    .option("--no-wait", "exit 3 when all that is left waits for you")
    .option("--json", "print one JSON object at the end; progress goes to stderr");
}
