import { Argument, type Command } from "commander";
import { settingFlag } from "./shared.ts";

export function addSetupCommands(program: Command): void {
  program.commandsGroup("Set up:");
  program
    .command("demo")
    .description("watch a small plan run, with no key or network")
    .option("--keep", "leave its scratch repository to look around in");
  program.command("init").description("write a proctor.toml and a sample plan");
  program
    .command("doctor")
    .description("check that a run could start here")
    .addOption(settingFlag("agent"))
    .addOption(settingFlag("agentCmd"))
    .option("--json", "print JSON");
  program
    .command("clean")
    .description("remove the worktrees, processes and caches that runs have left")
    .option("--older-than <duration>", "also prune the runs that ended this long ago, like 90d")
    .option("--dry-run", "only list what would be removed");
  program
    .command("backup [file]")
    .description("copy the database of runs and deals, even while they run");
  program
    .command("completion")
    .description("print a script that completes commands in your shell")
    .addArgument(
      new Argument("<shell>", "the shell that will read it").choices(["bash", "zsh", "fish"]),
    )
    .addHelpText(
      "after",
      `
Add one line to your shell's start-up file:
  ~/.bashrc                   eval "$(proctor completion bash)"
  ~/.zshrc, after compinit    eval "$(proctor completion zsh)"
  ~/.config/fish/config.fish  proctor completion fish | source`,
    );
}
