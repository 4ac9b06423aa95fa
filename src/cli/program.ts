// The command line. Each command's code is loaded only when it runs, which keeps start-up short.
import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { DIALECT_NAMES } from "../plan/dialects/names.ts";
import { addDealCommands } from "./deal/program.ts";

// biome-ignore lint/suspicious/noExplicitAny: commander hands each action its own arguments, untyped.
type Action = (...args: any[]) => Promise<number> | number;

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function createProgram(): Command {
  const program = new Command("proctor")
    .description("Runs a markdown plan with coding agents, and verifies every step itself.")
    .version(manifest.version)
    .exitOverride();

  const command = (usage: string, description: string, load: () => Promise<Action>, parent = program) =>
    parent
      .command(usage)
      .description(description)
      .action(async (...args) => {
        process.exitCode = await (await load())(...args);
      });
  const onRun = (...args: Parameters<typeof command>) =>
    command(...args).option("--run <plan>", "the plan whose run is meant");
  const control = () => import("./control.ts");

  program.commandsGroup("Run a plan:");
  command("run <plan>", "run a plan, or resume it", async () => (await import("./run.ts")).runCommand)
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
  command(
    "plan <file>",
    "show what would run, in what order, with which checks",
    async () => (await import("./plan.ts")).planCommand,
  )
    .addOption(new Option("--dialect <name>", "read the plan this way, whatever it looks like").choices(DIALECT_NAMES))
    .option("--strict", "refuse a step that has no check of its own")
    .option("--json", "print JSON");

  command(
    "draft [goal...]",
    "have an agent write a plan, with a check for each step",
    async () => (await import("./draft.ts")).draftCommand,
  )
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

  onRun(
    "tick [plan]",
    "mark the verified steps done in the plan's own file",
    async () => (await import("./tick.ts")).tickCommand,
  ).option("--dry-run", "only list them");

  program.commandsGroup("Look at a run:");
  onRun("status", "show where the latest run stands", async () => (await import("./status.ts")).statusCommand).option(
    "--json",
    "print JSON",
  );
  onRun(
    "watch",
    "follow and steer runs and deals, live in the terminal",
    async () => (await import("./watch.ts")).watchCommand,
  )
    .option("--deals", "open on the deals")
    .option("--as <principal>", "open on this principal's deals");
  onRun(
    "log <step>",
    "show each attempt's prompt, output, diff and verdict",
    async () => (await import("./log.ts")).logCommand,
  )
    .option("--attempt <n>", "only this attempt")
    .option("--full", "do not shorten long parts")
    .option("--json", "print JSON");

  onRun(
    "report [plan]",
    "write a run's report (default: Markdown, to standard output)",
    async () => (await import("./report.ts")).reportCommand,
  )
    .option("--html <file>", "one self-contained page")
    .option("--markdown <file>", "for a pull request's body")
    .option("--junit <file>", "for CI; any one of these files may be - for standard output");
  onRun(
    "review",
    "show the test edits that wait for you",
    async () => (await import("./review.ts")).reviewCommand,
  ).option("--json", "print JSON");
  onRun(
    "audit [branch]",
    "run the checks in each commit's receipt again",
    async () => (await import("./audit.ts")).auditCommand,
  )
    .option("--base <ref>", "where the branch starts (default: its run's base)")
    .option("--check <command>", "every commit must pass this too; repeatable", collect)
    .option("--setup <command>", "prepares a worktree (default: as each receipt says)")
    .option("--verify-jobs <n>", "checks at once (default: 4)")
    .option("--check-timeout <duration>", "the limit on one check (default: 10m)")
    .option("--sandbox", "confine the checks")
    .option("--json", "print JSON");

  program.commandsGroup("Steer a run:");
  onRun("answer <step> <text...>", "answer a step's question", async () => (await control()).answerCommand).option(
    "--question <id>",
    "answer only if this is still the open question",
  );
  onRun(
    "approve [step]",
    "let a step start, or accept its edits to tests",
    async () => (await control()).approveCommand,
  ).option("--all", "approve everything that waits");

  onRun(
    "reject <step> [text...]",
    "send a landed step back, or fail one that has not landed",
    async () => (await control()).rejectCommand,
  );
  onRun(
    "tell <text...>",
    "correct the agents; no work begun without it will land",
    async () => (await control()).tellCommand,
  ).option("--step <step>", "only this step, which is reopened if it has landed");
  onRun("cancel", "stop the run; nothing more will land", async () => (await control()).cancelCommand).option(
    "--step <step>",
    "only this step",
  );
  onRun("retry <step>", "start a step again, with all of its attempts", async () => (await control()).retryCommand);
  onRun("skip <step>", "go on without a step", async () => (await control()).skipCommand);
  onRun(
    "socket",
    "show the run's A2A socket and your token for it",
    async () => (await import("./socket.ts")).socketCommand,
  ).option("--json", "print JSON");
  onRun(
    "sync [ref]",
    "replay the landed steps onto a base that has moved (default: HEAD)",
    async () => (await import("./sync.ts")).syncCommand,
  )
    .option("--redo", "reopen the steps that no longer hold, instead of stopping")
    .option("--check-timeout <duration>", "the limit on one check (default: 10m)")
    .option("--sandbox", "confine the checks");

  program.commandsGroup("Talk to other agents:");
  command("serve", "show the dashboard, and take plans over A2A", async () => (await import("./serve.ts")).serveCommand)
    .option("--port <n>", "0 picks a free one (default: 7420)")
    .option("--host <address>", "where to listen (default: 127.0.0.1)")
    .option("--public-url <url>", "the https address of the proxy by which other machines reach it")
    .option("--repo <path>", "a repository that plans may run in; repeatable (default: none)", collect)
    .option("--agent <name>", "as for run")
    .option("--agent-cmd <command>", "as for run")
    .option("--new-token", "replace the token that was kept")
    .option("--json", "print the address and the token as JSON");
  command(
    "worker",
    "take attempts, or checks, from other machines' runs",
    async () => (await import("./worker.ts")).workerCommand,
  )
    .option("--temporal <host:port>", "the Temporal server")
    .option("--agent <name>", "as for run")
    .option("--agent-cmd <command>", "as for run")
    .option("--verifier", "run checks instead of an agent; runs take this machine's word")
    .option("-j, --jobs <n>", "jobs at once (default: 4)")
    .option("--name <name>", "what logs and receipts call this machine (default: its host name)")
    .option("--task-queue <name>", "as for run")
    .option("--verifier-namespace <name>", "as for run")
    .option("--git-remote <url>", "work for this repository alone (default: any)")
    .option("--sandbox", "confine agents, checks and set-up to their worktrees")
    .option("--sandbox-write <path>", "let them write here too; repeatable", collect);
  const a2a = program.command("a2a").description("send a message to an A2A agent, or show its card");
  const toPeer = (usage: string, description: string, load: () => Promise<Action>) =>
    command(usage, description, load, a2a)
      .option("--max-bytes <n>", "the bound on a reply or one event, once unpacked (default: 16777216)")
      .option("--timeout <duration>", "the limit on the whole call, like 90s or 5m (default: none)")
      .option("--token-env <name>", "send this environment variable as a bearer token")
      .option("--json", "print each result on one line, as the agent sent it");
  toPeer(
    "send <endpoint> <text>",
    "send a message to that exact URL",
    async () => (await import("./a2a.ts")).sendCommand,
  )
    .option("--stream", "show events as they come")
    .option("--protocol <version>", "1.0 or 0.3 (default: 1.0)");
  toPeer(
    "card <url>",
    "show the card at a URL, or an origin's well-known one",
    async () => (await import("./a2a.ts")).cardCommand,
  );
  command(
    "mcp",
    "serve proctor's tools to an editor or agent, over stdio",
    async () => (await import("./mcp.ts")).mcpCommand,
  )
    .option("--repo <path>", "the repository (default: this folder's)")
    .option("--agent <name>", "as for run")
    .option("--agent-cmd <command>", "as for run");

  addDealCommands(program);

  program.commandsGroup("Set up:");
  command(
    "demo",
    "watch a small plan run, with no key or network",
    async () => (await import("./demo.ts")).demoCommand,
  ).option("--keep", "leave its scratch repository to look around in");
  command("init", "write a proctor.toml and a sample plan", async () => (await import("./init.ts")).initCommand);
  command(
    "doctor",
    "check that a run could start here",
    async () => (await import("./doctor.ts")).doctorCommand,
  ).option("--json", "print JSON");
  command(
    "clean",
    "remove the worktrees, processes and caches that runs have left",
    async () => (await import("./clean.ts")).cleanCommand,
  ).option("--dry-run", "only say what would be removed");
  return program;
}
