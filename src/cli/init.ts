// `proctor init`: a proctor.toml and a plan to start from.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { KNOWN_AGENTS } from "../agents/registry.ts";
import type { Settings } from "../config/settings.ts";
import { CONFIG_FILE, loadSettings } from "../config/settings.ts";
import { codeOf, messageOf, UserError } from "../errors.ts";
import { resolveCommit, withRepository } from "../git/repository.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { defaultChecks } from "../verify/default-checks.ts";
import { paintFor } from "../views/style.ts";
import { RunAgents } from "../workspace/run-agents.ts";
import { adviceText, ownCommand } from "./advice.ts";
import { SAMPLE_PLAN, sampleConfig } from "./init/samples.ts";

export function initCommand(): Promise<number> {
  return withRepository(process.cwd(), process.env, async (repository) => {
    const settings = loadSettings(repository.root);
    const head = await resolveCommit(repository, "HEAD");
    const checks =
      settings.check ?? (head ? await defaultChecks(repository.objects, head, process.env) : []);
    const agent = chosenAgent(settings);
    const fromHere = (name: string) =>
      path.relative(process.cwd(), path.join(repository.root, name));
    const plan = fromHere("plan.md");

    const config = sampleConfig(agent.name ?? KNOWN_AGENTS[0] ?? "", checks[0] ?? "make test");
    console.log(create(fromHere(CONFIG_FILE), config, "with every setting commented out"));
    console.log(create(plan, SAMPLE_PLAN, "a sample plan to replace with your own"));
    const noCheck = `none found; set check in ${CONFIG_FILE} to hold every step to them.`;
    console.log(
      printable(
        `\nAgent: ${agent.name ?? agent.trouble}\nTests: ${checks.join("; ") || noCheck}\n`,
      ),
    );

    const proctor = ownCommand();
    const next: [string, string][] = [[`${proctor} plan ${quote(plan)}`, "To see what would run"]];
    if (!head)
      next.push([
        'git add --all && git commit -m "Start"',
        "To make the first commit, which a run starts from",
      ]);
    next.push(
      agent.name
        ? [`${proctor} run ${quote(plan)}`, "To run it, on a branch of its own"]
        : [`${proctor} doctor`, "To check the set-up, once you have an agent"],
    );
    console.log(adviceText(next, paintFor(process.stdout)));
    return 0;
  });
}

function chosenAgent(settings: Settings): { name?: string; trouble?: string } {
  try {
    return { name: new RunAgents(settings, process.env).main };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { trouble: error.message };
  }
}

/** Writes `file` unless something has that name, and says which it was. */
function create(file: string, text: string, about: string): string {
  try {
    writeFileSync(file, text, { flag: "wx" });
    return `Wrote ${file}, ${about}.`;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return `Left ${file} as it is.`;
    throw new UserError(
      `${file} cannot be written (${messageOf(error)}); check the folder's permissions.`,
    );
  }
}
