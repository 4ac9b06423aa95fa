import type { Command } from "commander";

export function addSetupCommands(program: Command): void {
  program.commandsGroup("Set up:");
  program
    .command("demo")
    .description("watch a small plan run, with no key or network")
    .option("--keep", "leave its scratch repository to look around in");
  program.command("init").description("write a proctor.toml and a sample plan");
  program.command("doctor").description("check that a run could start here").option("--json", "print JSON");
  program
    .command("clean")
    .description("remove the worktrees, processes and caches that runs have left")
    .option("--dry-run", "only say what would be removed");
}
