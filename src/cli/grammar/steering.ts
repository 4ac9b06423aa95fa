import { type Command, Option } from "commander";
import { addSettingFlags, onRun, SANDBOX_CHECKS_HELP, settingFlag } from "./shared.ts";

export function addSteeringCommands(program: Command): void {
  program.commandsGroup("Steer a run:");
  onRun(program, "answer <step> <text...>", "answer a step's question").option(
    "--question <id>",
    "answer only if this is still the open question",
  );
  onRun(program, "approve [step]", "let a step start, or accept its test edits").option(
    "--all",
    "approve everything that waits",
  );

  onRun(
    program,
    "reject <step> [text...]",
    "send a landed step back, or fail one that has not landed",
  );
  onRun(program, "tell <text...>", "correct the agents; no work begun without it will land")
    .option("--step <step>", "only this step, which is reopened if it has landed")
    .option("--keep", "start again from the edits so far, instead of discarding them");
  onRun(program, "cancel", "stop the run; nothing more will land").option(
    "--step <step>",
    "only this step",
  );
  onRun(program, "retry <step>", "start a step again, with all of its attempts");
  onRun(program, "skip <step>", "go on without a step");
  onRun(program, "open <step>", "take a step over, in a worktree with its last attempt").option(
    "--json",
    "print JSON",
  );
  onRun(program, "submit [step]", "have your work on an opened step verified, and land it")
    .option("--unchanged", "submit even if nothing has changed")
    .option("--json", "print JSON");
  onRun(program, "socket", "show the run's A2A socket and your token for it").option(
    "--json",
    "print JSON",
  );
  onRun(program, "sync [ref]", "replay the landed steps onto a base that has moved (default: HEAD)")
    .option("--merge", "merge it into the run's branch instead, so that no commit is rewritten")
    .option("--redo", "reopen the steps that no longer hold, instead of stopping")
    .addOption(settingFlag("checkTimeout"))
    .addOption(settingFlag("sandbox", SANDBOX_CHECKS_HELP))
    .option("--no-sandbox", "confine nothing, even if the run had --sandbox");
  onRun(program, "merge", "verify a completed run on the checked-out branch, and merge it")
    .option("--squash", "as one commit")
    .addOption(settingFlag("checkTimeout"))
    .addOption(settingFlag("sandbox", SANDBOX_CHECKS_HELP))
    .option("--no-sandbox", "confine nothing, even if the run had --sandbox")
    .option("--json", "print JSON");

  const follow = onRun(
    program,
    "follow [plan]",
    "act on the pull request's CI and reviews until it is merged",
  )
    .option("--once", "act on what is there now, and exit")
    .addOption(settingFlag("followRounds", "rounds of follow-up steps, in all (default: 10)"))
    .addOption(settingFlag("followInterval", "time between looks at the forge (default: 30s)"))
    .addOption(new Option("--background").hideHelp());
  addSettingFlags(follow, ["branch", "base", "fresh", "pr", "wait"]);
}
