// Carries the owner's trust, rules, MCP servers and instructions for a checkout over to Claude Code.
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { homeOf } from "../../../worktree/sandbox/paths.ts";
import { contains } from "../../../worktree/sandbox/policy.ts";
import { ancestors } from "../../../worktree/setup/files.ts";
import { flag } from "../fields.ts";
import { flagValue, type OwnedJob, type OwnerSetup, readSettings } from "./setup.ts";

const INSTRUCTION_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

const names = z.array(z.string()).catch([]);
const Permissions = z.object({
  allow: names,
  ask: names,
  deny: names,
  additionalDirectories: names,
});
const Settings = z.object({ permissions: Permissions.catch(Permissions.parse({})) });
/** What Claude Code remembers about one folder. */
const Project = z.object({
  hasTrustDialogAccepted: flag,
  mcpServers: z.record(z.string(), z.unknown()).catch({}),
  disabledMcpServers: names,
  disabledMcpjsonServers: names,
});
const Config = z.object({ projects: z.record(z.string(), z.unknown()).catch({}) });

export function claudeSetup(job: OwnedJob, userArgs: string[]): OwnerSetup {
  const { root, main } = job.checkout;
  const configFile = path.join(job.env.CLAUDE_CONFIG_DIR || homeOf(job.env), ".claude.json");
  const { projects } = readSettings(job, configFile, Config);
  // Trust in a folder above a repository does not extend to the repository.
  const project = Project.safeParse(projects[main] ?? projects[root]).data ?? Project.parse({});
  return {
    args: [
      ...ruleArgs(job, project, userArgs),
      ...serverArgs(job, project, userArgs),
      ...instructionArgs(job, userArgs),
    ],
  };
}

/**
 * The rules come from the checkout and not from the worktree, where an earlier step may have
 * changed them.
 */
function ruleArgs(job: OwnedJob, project: z.infer<typeof Project>, userArgs: string[]): string[] {
  const { root } = job.checkout;
  const sources = flagValue(userArgs, "--setting-sources")?.split(",") ?? ["project", "local"];
  const read = (source: string, name: string) =>
    sources.some((each) => each.trim() === source)
      ? readSettings(job, path.join(root, ".claude", name), Settings).permissions
      : Permissions.parse({});
  const shared = read("project", "settings.json");
  const both = [shared, read("local", "settings.local.json")];

  const trusted = project.hasTrustDialogAccepted ? both : [];
  if (!project.hasTrustDialogAccepted && shared.allow.length > 0)
    job.emit({
      type: "warning",
      text: `Claude Code ignores the allow rules in .claude/settings.json, since you have not trusted ${root}. To trust it, start \`claude\` there once.`,
    });

  // Nobody is there to be asked, so a rule that asks is one that denies.
  const denied = both.flatMap(({ deny, ask }) => [...deny, ...ask]);
  // A rule that names a file of the checkout by its full path also covers the worktree's copy.
  const moved = denied.map((rule) => rule.replace(`(/${root}/`, "(/"));
  const folders = trusted
    .flatMap(({ additionalDirectories }) => additionalDirectories)
    .map((folder) =>
      path.resolve(
        root,
        folder.replace(/^~(?=\/|$)/, () => homeOf(job.env)),
      ),
    );
  return [
    ...repeated("--disallowedTools", [...denied, ...moved]),
    ...repeated(
      "--allowedTools",
      trusted.flatMap(({ allow }) => allow),
    ),
    ...repeated("--add-dir", folders.filter(existsSync)),
  ];
}

/** The servers that `claude mcp add` added for the checkout, less those that were turned off. */
function serverArgs(job: OwnedJob, project: z.infer<typeof Project>, userArgs: string[]): string[] {
  const { mcpServers, disabledMcpServers, disabledMcpjsonServers } = project;
  const args: string[] = [];
  const added = Object.entries(mcpServers).filter(([name]) => !disabledMcpServers.includes(name));
  if (added.length > 0 && !userArgs.includes("--strict-mcp-config")) {
    // A server's entry can hold a key, which other users could read in an argument.
    const file = `${job.reportFile}.mcp.json`;
    writeFileSync(file, JSON.stringify({ mcpServers: Object.fromEntries(added) }), { mode: 0o600 });
    args.push(`--mcp-config=${file}`);
  }

  const rejected = disabledMcpjsonServers.filter((name) => !Object.hasOwn(mcpServers, name));
  const off = [...disabledMcpServers, ...rejected];
  if (off.length === 0) return args;
  const settings = { deniedMcpServers: off.map((serverName) => ({ serverName })) };
  // The user's own `--settings` would replace this one, so the servers' tools are denied as well.
  const tools = off.map((name) => `mcp__${name.replace(/[^\w-]/g, "_")}`);
  return [
    ...args,
    `--settings=${JSON.stringify(settings)}`,
    ...repeated("--disallowedTools", tools),
  ];
}

/** The instructions in the folders above the checkout, unless they are above the worktree too. */
function instructionArgs(job: OwnedJob, userArgs: string[]): string[] {
  if (userArgs.some((arg) => arg.startsWith("--append-system-prompt"))) return [];
  const sections = ancestors(job.checkout.root)
    .filter((folder) => !contains(folder || "/", job.cwd))
    .flatMap((folder) => INSTRUCTION_FILES.map((name) => path.join(folder, name)))
    // Claude Code reads the user's own instructions wherever it runs.
    .filter((file) => file !== path.join(homeOf(job.env), ".claude/CLAUDE.md"))
    .filter((file) => existsSync(file) && statSync(file).isFile())
    .map((file) => `The user's instructions in ${file}:\n\n${readFileSync(file, "utf8")}`);
  if (sections.length === 0) return [];
  const file = `${job.reportFile}.instructions.md`;
  writeFileSync(file, sections.join("\n\n"), { mode: 0o600 });
  return [`--append-system-prompt-file=${file}`];
}

/** Joins each value to its flag, so that no value can be read as a flag of its own. */
function repeated(flag: string, values: string[]): string[] {
  return [...new Set(values)].map((value) => `${flag}=${value}`);
}
