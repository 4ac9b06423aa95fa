import { type Command, Option } from "commander";
import { DIALECT_NAMES } from "../../plan/dialects/names.ts";
import { HELP, onRun } from "./parts.ts";
import { addRunFlags } from "./run.ts";

export function addPlanCommands(program: Command, isTyped: (word: string) => boolean): void {
  program.commandsGroup("Run a plan:");
  const run = program
    .command("run <plan>")
    .description("run a plan, or resume it")
    .optionsGroup("Agents:")
    .option("--agent <name>", HELP.agent);
  if (isTyped("run")) addRunFlags(run);
  program
    .command("plan <file>")
    .description("show what would run, in what order, with which checks")
    .addOption(
      new Option("--dialect <name>", "read the plan in this dialect").choices(DIALECT_NAMES),
    )
    .option("--strict", HELP.strict)
    .option("--json", "print JSON");

  program
    .command("draft [goal...]")
    .description("have an agent write a plan, with a check for each step")
    .option("--from <file>", "give checks to this existing plan")
    .option("-o, --output <file>", "where to write it (default: a new file)")
    .option("--agent <name>", HELP.agent)
    .option(
      "--agent-cmd <command>",
      "use this shell command as the agent; it writes to $PROCTOR_DRAFT",
    )
    .option("--attempts <n>", "attempts at a valid plan (default: 3)")
    .option("--setup <command>", HELP.setup)
    .option("--stall <duration>", HELP.stall)
    .option("--timeout <duration>", HELP.timeout)
    .option("--check-timeout <duration>", HELP.checkTimeout)
    .option("--sandbox", HELP.sandbox);

  onRun(program, "tick [plan]", "mark the verified steps done in the plan's own file").option(
    "--dry-run",
    "only list the steps",
  );
}
