// `proctor init`: a proctor.toml and a plan to start from.
import { init } from "../actions/init/init.ts";
import { CONFIG_FILE } from "../config/settings.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { paintFor } from "../views/style.ts";
import { adviceText, ownCommand } from "./advice.ts";

export async function initCommand(): Promise<number> {
  const { config, plan, agent, checks, hasCommit } = await init();
  const describe = ({ file, written }: typeof plan, about: string) =>
    written ? `Wrote ${file}, ${about}.` : `Left ${file} as it is.`;
  console.log(describe(config, "which requires proof of each step"));
  console.log(describe(plan, "a sample plan to replace with your own"));
  const noCheck = `none found; set check in ${CONFIG_FILE} to hold every step to them.`;
  console.log(
    printable(`\nAgent: ${agent.name ?? agent.problem}\nTests: ${checks.join("; ") || noCheck}\n`),
  );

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
