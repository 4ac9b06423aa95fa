// Examines Node, the store, the agents and the sandbox for `doctor`.

import { accessSync, constants, statfsSync } from "node:fs";
import { addressOf, displayUrl } from "../../agents/a2a/address.ts";
import { acpProgram, installedAgents } from "../../agents/registry.ts";
import type { Settings } from "../../config/settings.ts";
import { logIgnored } from "../../debug.ts";
import { requireGitRemote } from "../../fleet/remote.ts";
import { loadTemporal } from "../../fleet/temporal.ts";
import { which } from "../../process/which.ts";
import { Store } from "../../store/store.ts";
import { isPlainPath } from "../../store/worktree-roots.ts";
import { formatBytes } from "../../text/bytes.ts";
import { oneLine } from "../../text/clip.ts";
import { RunAgents } from "../../workspace/run-agents.ts";
import { workingMechanism } from "../../worktree/sandbox/mechanism.ts";
import { contains } from "../../worktree/sandbox/policy.ts";
import { damageFindings } from "./damage.ts";
import { type Diagnosis, examine, ok, problem, warning } from "./diagnosis.ts";
import { firstLineOf, missingProgram } from "./programs.ts";

const OLDEST_NODE = 20;
const LOW_SPACE_BYTES = 1e9;

export function nodeFinding(): Diagnosis {
  const { node } = process.versions;
  if (Number.parseInt(node, 10) >= OLDEST_NODE) return ok("node", node);
  return problem("node", `Node ${node} is too old; install Node ${OLDEST_NODE} or newer.`);
}

export function storeFindings(): Promise<Diagnosis[]> {
  return examine("store", () => {
    const damage = damageFindings();
    if (damage.length > 0) return damage;
    const store = new Store(process.env);
    store.close();
    const { path: folder, database } = store.home;
    try {
      for (const file of [folder, database]) accessSync(file, constants.W_OK);
    } catch (error) {
      logIgnored("checking that the store is writable", error);
      return [
        problem(
          "store",
          `${folder} is not writable; correct that, or set PROCTOR_HOME to another folder.`,
        ),
      ];
    }
    const worktrees = store.home.worktrees();
    const findings = [spaceFinding("store", folder)];
    if (!contains(folder, worktrees)) findings.push(spaceFinding("worktrees", worktrees));
    if (isPlainPath(worktrees)) return findings;
    const detail = `${worktrees} has a space or a hidden folder in its path, which breaks some tools; set PROCTOR_HOME to a path with neither.`;
    return [...findings, warning("worktrees", detail)];
  });
}

function spaceFinding(topic: string, folder: string): Diagnosis {
  const { bavail, bsize } = statfsSync(folder);
  const free = `${formatBytes(bavail * bsize)} free`;
  if (bavail * bsize >= LOW_SPACE_BYTES) return ok(topic, `${folder}, ${free}`);
  const advice = "run `proctor clean`, or set PROCTOR_HOME to a folder on a larger disk";
  return (bavail === 0 ? problem : warning)(
    topic,
    `${folder} has only ${free} for worktrees; ${advice}.`,
  );
}

export function agentFindings(settings: Settings, cwd: string): Promise<Diagnosis[]> {
  return examine("agent", async () => {
    const runAgents = new RunAgents(settings, process.env);
    if (settings.temporal) {
      requireGitRemote(settings);
      await loadTemporal();
    }
    const installed = settings.temporal ? [] : installedAgents(process.env).map(({ name }) => name);
    const names = new Set([runAgents.main, ...installed, ...Object.keys(settings.agents)]);
    const findings = [...names].map((name) =>
      examine("agent", () => describe(name, runAgents, settings, cwd), warning),
    );
    return (await Promise.all(findings)).flat();
  });
}

async function describe(
  name: string,
  runAgents: RunAgents,
  settings: Settings,
  cwd: string,
): Promise<Diagnosis[]> {
  runAgents.named(name);
  const { kind = name, path = kind, command: configured } = settings.agents[name] ?? {};
  const isMain = name === runAgents.main;
  const label = isMain ? `${name} (the default)` : name;

  const own = settings.agents[name];
  if (own?.endpoint) {
    const address = addressOf(name, own, process.env);
    const { identify } = await import("../../agents/a2a/card.ts");
    const { answered, text } = await identify(address);
    if (answered)
      return [
        ok("agent", `${label}: ${text}, over A2A ${address.protocol}, at ${displayUrl(address)}`),
      ];
    return [
      warning(
        "agent",
        `${label}: ${displayUrl(address)} has no agent card; check that it is up. ${text}`,
      ),
    ];
  }
  if (settings.temporal)
    return [ok("agent", `${label}: on workers, through Temporal at ${settings.temporal}`)];
  if (own?.kind === "acp") {
    const program = acpProgram(
      name,
      { ...own, command: (isMain && settings.agentCmd) || configured },
      process.env,
    );
    const { identify } = await import("../../agents/acp/identify.ts");
    const { answered, text } = await identify(program, cwd, process.env);
    const line = `\`${oneLine(configured ?? [program.command, ...program.args].join(" "))}\``;
    if (answered) return [ok("agent", `${label}: ${text}, over ACP, from ${line}`)];
    return [warning("agent", `${label}: ${line} does not speak ACP; check its arguments. ${text}`)];
  }

  // A command agent is looked up but never started: it has no `--version`, and might begin working.
  const command = (isMain && settings.agentCmd) || configured;
  if (command) {
    const missing = await missingProgram(command, cwd);
    if (!missing) return [ok("agent", `${label}: ${oneLine(command)}`)];
    return [
      warning("agent", `${label}: ${missing} cannot be found; install it, or correct the command.`),
    ];
  }
  const program = which(path, process.env) ?? path;
  const { answered, text } = await firstLineOf(program, ["--version"], cwd);
  if (answered) return [ok("agent", `${label}: ${text}, at ${program}`)];
  return [warning("agent", `${label}: \`${program} --version\` failed (${text}); reinstall it.`)];
}

export function sandboxFindings({ sandbox }: Settings): Promise<Diagnosis[]> {
  return examine("sandbox", () =>
    sandbox ? [ok("sandbox", workingMechanism(process.env).program)] : [],
  );
}
