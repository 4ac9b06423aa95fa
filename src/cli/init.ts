// `proctor init`: a proctor.toml and a plan to start from.
import { init } from "../actions/init/init.ts";
import { CONFIG_FILE } from "../config/settings.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { paintFor } from "../views/style.ts";
import { adviceText, ownCommand } from "./advice.ts";
import { interruptible } from "./interrupt.ts";

export async function initCommand(): Promise<number> {
  const { config, plan, agent, checks, suite, hasHooks, hasCommit } = await interruptible(
    (signal) =>
      init({
        signal,
        onSuite: (commands) =>
          console.error(
            printable(`Running ${commands.join("; ")} in a worktree, to see if it passes.`),
          ),
      }),
  );
  const describe = ({ file, written }: typeof plan, about: string) =>
    written ? `Wrote ${file}, ${about}.` : `Left ${file} as it is.`;
  const hooks = hasHooks ? " and runs your commit hooks" : "";
  console.log(describe(config, `which requires proof of each step${hooks}`));
  console.log(describe(plan, "a sample plan to replace with your own"));
  const noCheck = `none found; set check in ${CONFIG_FILE} to hold every step to them.`;
  console.log(
    printable(`\nAgent: ${agent.name ?? agent.problem}\nTests: ${checks.join("; ") || noCheck}\n`),
  );
  if (suite) {
    const verdict =
      suite.failures.length === 0
        ? "The tests pass in a worktree, so require-green is on: no agent starts while they fail."
        : `Once the tests pass in a worktree, turn on require-green in ${CONFIG_FILE}.`;
    console.log(printable(`${[...suite.failures, ...suite.advice, verdict].join("\n")}\n`));
  }

  const proctor = ownCommand();
  const next: [string, string][] = [
    [`${proctor} plan ${quote(plan.file)}`, "To see what would run"],
  ];
  if (!hasCommit)
    next.push([
      'git add --all && git commit -m "Start"',
      "To make the first commit, which a run starts from",
    ]);
  next.push(
    agent.name
      ? [`${proctor} run ${quote(plan.file)}`, "To run it, on a branch of its own"]
      : [`${proctor} doctor`, "To check the set-up, once you have an agent"],
  );
  console.log(adviceText(next, paintFor(process.stdout)));
  return 0;
}
