import type { Command } from "commander";
import { collect, onRun, SANDBOX_CHECKS_HELP, settingFlag } from "./shared.ts";

export function addViewCommands(program: Command): void {
  program.commandsGroup("Look at a run:");
  onRun(program, "status", "show where the latest run stands").option("--json", "print JSON");
  program
    .command("list")
    .description("list this repository's runs, newest first")
    .option("--json", "print JSON");
  onRun(program, "watch", "follow and steer runs and deals, live in the terminal")
    .option("--deals", "open on the deals")
    .option("--as <principal>", "open on this principal's deals");
  onRun(program, "log <step>", "show each attempt's prompt, output, diff and verdict")
    .option("--attempt <n>", "only this attempt")
    .option("--full", "do not shorten long parts")
    .option("--hidden", "run its hidden checks again, and show what they print")
    .option("--json", "print JSON");

  onRun(program, "diff [step]", "show what the run or a step changed, as a patch")
    .option("--stat", "only list the files, and how much each changed")
    .option("--no-pager", "on a terminal, print it all at once");
  onRun(program, "report [plan]", "write a run's report (default: Markdown, to stdout)")
    .option("--html <file>", "write one self-contained page; - is stdout")
    .option("--markdown <file>", "write a pull request's body; - is stdout")
    .option("--junit <file>", "write JUnit XML, for CI; - is stdout");
  onRun(program, "review", "show the test edits, missing proof and doubts of each step")
    .option("--full", "show each step's whole diff")
    .option("--json", "print JSON");
  onRun(program, "audit [branch]", "run the checks in each commit's receipt again")
    .option("--base <ref>", "where the branch starts (default: its run's base)")
    .option("--check <command>", "every commit must pass it too; repeatable", collect)
    .option(
      "--setup <command>",
      "prepare each worktree with this command (default: as each receipt says)",
    )
    .option("--verify-jobs <n>", "checks at once (default: 4)")
    .addOption(settingFlag("checkTimeout"))
    .addOption(settingFlag("sandbox", SANDBOX_CHECKS_HELP))
    .option("--json", "print JSON");

  program.commandsGroup("Check any branch:");
  program
    .command("prove [branch]")
    .description("try a branch's change as a step is tried, with no plan or agent")
    .requiredOption(
      "--base <ref>",
      "what the branch would be merged into; settings come from there",
    )
    .addOption(
      settingFlag("check", "the change must pass it; repeatable (default: the base's tests)"),
    )
    .addOption(settingFlag("setup"))
    .addOption(settingFlag("checkTimeout"))
    .addOption(settingFlag("sandbox", SANDBOX_CHECKS_HELP))
    .option("--json", "print JSON");
}
