import { type Command, InvalidArgumentError, Option } from "commander";
import { DIALECT_NAMES } from "../../plan/dialects/names.ts";
import { addSettingFlags, onRun, settingFlag } from "./shared.ts";

export function addPlanCommands(program: Command): void {
  program.commandsGroup("Run a plan:");
  const run = program.command("run <plan>").description("run a plan, or resume it");
  run
    .optionsGroup("Part of the plan:")
    .option("--only <step>", "run this step and what it waits for", once)
    .option("--until <step>", "run the plan as far as this step", once);
  addSettingFlags(run);
  run.addOption(new Option("--background").hideHelp());
  program
    .command("plan <file>")
    .description("show what would run, in what order, with which checks")
    .addOption(
      new Option("--dialect <name>", "read the plan in this dialect").choices(DIALECT_NAMES),
    )
    .addOption(settingFlag("strict"))
    .option("--json", "print JSON");

  program
    .command("draft [goal...]")
    .description("have an agent write a plan, with a check for each step")
    .option("--from <file>", "give checks to this existing plan")
    .option("-o, --output <file>", "where to write it (default: a new file)")
    .addOption(settingFlag("agent"))
    .option(
      "--agent-cmd <command>",
      "use this shell command as the agent; it writes to $PROCTOR_DRAFT",
    )
    .option("--attempts <n>", "attempts at a valid plan (default: 3)")
    .addOption(settingFlag("setup"))
    .addOption(settingFlag("stall"))
    .addOption(settingFlag("timeout"))
    .addOption(settingFlag("checkTimeout"))
    .addOption(settingFlag("sandbox"));

  program
    .command("import")
    .description("add the open issues that have a label to a plan")
    .requiredOption("--label <name>", "the label of the issues")
    .requiredOption("-o, --output <file>", "the plan to write, or to add to")
    .option("--json", "print JSON");

  onRun(program, "tick [plan]", "mark the landed steps done in the plan's own file").option(
    "--dry-run",
    "only list the steps",
  );
}

/** Refuses a second value, which would otherwise silently replace the first. */
function once(value: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Name only one step.");
  return value;
}
