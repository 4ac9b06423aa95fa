import type { Command } from "commander";
import { collect, onRun } from "./parts.ts";

export function addViewCommands(program: Command): void {
  program.commandsGroup("Look at a run:");
  onRun(program, "status", "show where the latest run stands").option("--json", "print JSON");
  onRun(program, "watch", "follow and steer runs and deals, live in the terminal")
    .option("--deals", "open on the deals")
    .option("--as <principal>", "open on this principal's deals");
  onRun(program, "log <step>", "show each attempt's prompt, output, diff and verdict")
    .option("--attempt <n>", "only this attempt")
    .option("--full", "do not shorten long parts")
    .option("--json", "print JSON");

  onRun(program, "report [plan]", "write a run's report (default: Markdown, to standard output)")
    .option("--html <file>", "one self-contained page")
    .option("--markdown <file>", "for a pull request's body")
    .option("--junit <file>", "for CI; any one of these files may be - for standard output");
  onRun(program, "review", "show the test edits that wait for you").option("--json", "print JSON");
  onRun(program, "audit [branch]", "run the checks in each commit's receipt again")
    .option("--base <ref>", "where the branch starts (default: its run's base)")
    .option("--check <command>", "every commit must pass this too; repeatable", collect)
    .option("--setup <command>", "prepares a worktree (default: as each receipt says)")
    .option("--verify-jobs <n>", "checks at once (default: 4)")
    .option("--check-timeout <duration>", "the limit on one check (default: 10m)")
    .option("--sandbox", "confine the checks")
    .option("--json", "print JSON");
}
