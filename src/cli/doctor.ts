// `proctor doctor`: whether a run could start here, and what to do if not.
import { existsSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import { CONFIG_FILE, loadSettings } from "../config/settings.ts";
import { gitVersion, type Repository, withRepository } from "../git/repository.ts";
import { count } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { type Colour, paintFor } from "../views/style.ts";
import { examine, type Finding, ok } from "./doctor/finding.ts";
import { isolationFindings } from "./doctor/isolation.ts";
import { agentFindings, nodeFinding, sandboxFindings, storeFindings } from "./doctor/machine.ts";
import { projectFindings } from "./doctor/project.ts";

const MARKS: Record<Finding["status"], [Colour, string]> = {
  ok: ["green", "✓"],
  warning: ["yellow", "!"],
  problem: ["red", "✗"],
};

export async function doctorCommand(options: { json?: boolean }): Promise<number> {
  const findings = await diagnose();
  const ready = findings.every(({ status }) => status !== "problem");
  console.log(
    options.json ? JSON.stringify({ ready, findings }) : findingsText(findings, process.stdout),
  );
  return ready ? 0 : 1;
}

/** What depends on something broken is passed over, so that one cause gives one problem. */
async function diagnose(): Promise<Finding[]> {
  const git = await examine("git", async () => [ok("git", await gitVersion(process.env))]);
  const machine = [nodeFinding(), ...git, ...(await storeFindings())];
  const place =
    git[0]?.status === "ok"
      ? await examine("repository", () =>
          withRepository(process.cwd(), process.env, repositoryFindings),
        )
      : [];
  if (place[0]?.status === "ok") return [...machine, ...place];
  // Nothing can lie under the null device, so these are the default settings.
  return [...machine, ...place, ...(await agentFindings(loadSettings(os.devNull), process.cwd()))];
}

async function repositoryFindings(repository: Repository): Promise<Finding[]> {
  const { root } = repository;
  const withSettings = async (settings: Settings) => {
    const found = await Promise.all([
      agentFindings(settings, root),
      projectFindings(repository, settings),
      sandboxFindings(settings),
    ]);
    const source = existsSync(path.join(root, CONFIG_FILE)) ? CONFIG_FILE : "the defaults";
    const findings = [ok("settings", source), ...found.flat()];
    const canRunChecks = found
      .slice(1)
      .every((group) => group.every(({ status }) => status !== "problem"));
    return canRunChecks
      ? [...findings, ...(await isolationFindings(repository, settings))]
      : findings;
  };
  return [
    ok("repository", root),
    ...(await examine("settings", () => withSettings(loadSettings(root)))),
  ];
}

function findingsText(findings: Finding[], stream: NodeJS.WriteStream): string {
  const paint = paintFor(stream);
  const width = Math.max(...findings.map(({ topic }) => topic.length));
  const lines = findings.map(({ topic, status, detail }) => {
    const text = wrap(printable(detail), stream.columns - width - 4).replaceAll(
      "\n",
      `\n${" ".repeat(width + 4)}`,
    );
    return `${paint(...MARKS[status])} ${paint("bold", topic.padEnd(width))}  ${text}`;
  });
  const problems = findings.filter(({ status }) => status === "problem").length;
  const verdict =
    problems > 0
      ? `A run could not start here: ${count(problems, "problem")}.`
      : "A run can start here.";
  return `${lines.join("\n")}\n\n${verdict}`;
}

/** Breaks at spaces, unless there is no terminal or it is too narrow to bother. */
function wrap(text: string, columns: number): string {
  return columns >= 30
    ? text.replace(new RegExp(`(?=.{${columns + 1}})(.{1,${columns}}) `, "g"), "$1\n")
    : text;
}
