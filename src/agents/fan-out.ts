// Native fan-out: several attempts go to one invocation of an agent, which hands them to its own
// subagents. Each attempt still has its own worktree, and is committed and verified as usual.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { few } from "../text/clip.ts";
import { quote } from "../text/shell.ts";
import { removeFolder } from "../worktree/remove.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { AgentEvent, Outcome } from "./agent.ts";
import type { Assignment, AttemptRunner, Submission } from "./attempt-runner.ts";
import { copyAgentFilesToLead } from "./cli/owner/provisioner.ts";
import { runAndCommit } from "./collect.ts";
import { invoke, type RunnerDeps } from "./invoke.ts";
import { readReport } from "./report.ts";
import { UsageShares } from "./usage-shares.ts";

interface FanOutMember {
  assignment: Assignment;
  worktree: Worktree;
  brief: string;
  report: string;
}

const EMPTY_OUTCOME: Outcome = {
  failure: null,
  report: {},
  usage: { tokens: null, costUsd: null },
};

/**
 * Takes exactly `count` assignments, and starts the agent once all of their worktrees are ready.
 */
export class FanOut implements AttemptRunner {
  readonly howToReport =
    "Write the JSON object to the report file that you were given with this step.";
  readonly #deps: RunnerDeps;
  readonly #folder: string;
  /** The attempts whose worktree is ready, and that have not yet finished or been canceled. */
  readonly #members = new Set<FanOutMember>();
  readonly #stopAgent = new AbortController();
  readonly #outcome: Promise<Outcome>;
  /** Splits the agent's usage among the attempts. Null until the agent starts. */
  #shares: UsageShares | null = null;
  #allReady = () => {};
  #arrived = 0;
  #unready: number;
  #unfinished: number;

  constructor(deps: RunnerDeps, count: number) {
    this.#deps = deps;
    this.#unready = count;
    this.#unfinished = count;
    this.#folder = deps.pool.newFolder("fan-out");
    this.#outcome = new Promise<void>((resolve) => {
      this.#allReady = resolve;
    }).then(() => this.#invoke());
  }

  async run(assignment: Assignment): Promise<Submission> {
    const { step, start, base, signal } = assignment;
    // All the worktrees go in the agent's working folder, since its sandbox can write nowhere else.
    const at = path.join(
      this.#folder,
      "work",
      `${++this.#arrived}-${step.replace(/[^\w-]/g, "_").slice(0, 40)}`,
    );
    let ready = false;
    try {
      const request = { commit: start, head: base, signal, at, withServices: true };
      return await this.#deps.pool.use(request, (worktree) => {
        const member = { assignment, worktree, brief: `${at}.md`, report: `${at}.report.json` };
        writeFileSync(member.brief, assignment.prompt);
        writeVariables(variablesFile(at), worktree.paths.variables);
        this.#members.add(member);
        ready = true;
        this.#countReady();
        assignment.onUnderWay?.();
        return runAndCommit(this.#deps, worktree, assignment, () => this.#shareOf(member));
      });
    } finally {
      if (!ready) this.#countReady();
      if (--this.#unfinished === 0) await removeFolder(this.#folder);
    }
  }

  #countReady(): void {
    if (--this.#unready === 0) this.#allReady();
  }

  async #shareOf(member: FanOutMember): Promise<Outcome> {
    const { signal } = member.assignment;
    const outcome = await Promise.race([this.#outcome, whenAborted(signal)]);
    // When one attempt is canceled, the agent continues for the others. The last attempt to be
    // canceled ends the agent, and waits to learn what it spent.
    if (
      !outcome &&
      this.#shares &&
      [...this.#members].every(({ assignment }) => assignment.signal.aborted)
    ) {
      this.#stopAgent.abort();
      await this.#outcome;
    }
    this.#members.delete(member);
    const usage = this.#shares?.take() ?? EMPTY_OUTCOME.usage;
    return outcome
      ? { ...outcome, report: readReport(member.report), usage }
      : { ...EMPTY_OUTCOME, usage };
  }

  async #invoke(): Promise<Outcome> {
    const members = [...this.#members];
    const first = members[0]?.assignment;
    if (!first) return EMPTY_OUTCOME;
    const shares = new UsageShares(members.length);
    this.#shares = shares;
    const agent = this.#deps.agentNamed(first.agent);
    const cwd = path.join(this.#folder, "work");
    mkdirSync(cwd, { recursive: true });
    // Some agents refuse to start outside a repository.
    await this.#deps.repository.git.run(["init", "--quiet", "--template=", cwd]);
    if (members[0]) copyAgentFilesToLead(members[0].worktree.paths.path, cwd);
    const expected = new Set([
      ...readdirSync(cwd),
      ...members.map(({ report }) => path.basename(report)),
    ]);

    const emit = (event: AgentEvent) => {
      if (event.type === "usage") shares.update(event.usage);
      for (const { assignment } of this.#members)
        assignment.emit(event.type === "usage" ? { ...event, usage: shares.each } : event);
    };
    const steps = members.map(
      ({ assignment: { step, attempt, credential }, worktree, brief, report }) => ({
        step,
        attempt,
        worktree: worktree.paths.path,
        brief,
        report,
        env: variablesFile(worktree.paths.path),
        token: credential?.token,
      }),
    );
    const limits = this.#deps.limitsFor(agent);
    const outcome = await invoke(this.#deps, agent, {
      prompt: leadPrompt(steps),
      cwd,
      env: { PROCTOR_STEPS: JSON.stringify(steps) },
      // Some agents are silent for as long as their subagents work.
      limits:
        agent.capabilities.subagents === "silent"
          ? { ...limits, stallMs: limits.timeoutMs }
          : limits,
      signal: this.#stopAgent.signal,
      emit,
      folder: this.#folder,
      socket: first.credential?.socket,
      worktrees: members.map(({ worktree }) => worktree.paths),
    });
    shares.update(outcome.usage);
    const unexpected = unexpectedEntries(cwd, expected);
    if (unexpected.length > 0) {
      const leader = `${agent.name}, while leading ${few(steps.map(({ step }) => step)).join(", ")}`;
      emit({
        type: "warning",
        text: `${leader}, wrote outside their worktrees. Discarded: ${few(unexpected).join(", ")}`,
      });
    }
    return outcome;
  }
}

const variablesFile = (worktree: string) => `${worktree}.env`;

/** The subagents share one environment, so each worktree's own ports are in a file to source. */
function writeVariables(file: string, variables: Record<string, string> = {}): void {
  const lines = Object.entries(variables).map(([key, value]) => `export ${key}=${quote(value)}\n`);
  writeFileSync(file, lines.join(""), { mode: 0o600 });
}

function whenAborted(signal: AbortSignal): Promise<null> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(null);
    else signal.addEventListener("abort", () => resolve(null));
  });
}

/**
 * The names in `folder` that are not `expected`. Empty folders are left out: they hold no work, and
 * Codex's sandbox leaves some behind.
 */
function unexpectedEntries(folder: string, expected: Set<string>): string[] {
  const entries = (at: string) => {
    try {
      return readdirSync(at, { withFileTypes: true });
    } catch (error) {
      logIgnored("listing a fan-out folder", error);
      return []; // The agent removed it, or locked it.
    }
  };
  return entries(folder)
    .filter((entry) => !expected.has(entry.name))
    .filter((entry) => !entry.isDirectory() || entries(path.join(folder, entry.name)).length > 0)
    .map(({ name }) => name);
}

function leadPrompt(
  steps: { step: string; worktree: string; brief: string; report: string; env: string }[],
): string {
  const list = steps.map(
    ({ step, worktree, brief, report, env }) =>
      `- ${step}\n  - worktree: ${worktree}\n  - instructions: ${brief}\n  - report file: ${report}\n  - variables: ${env}`,
  );
  return `You are leading ${steps.length} independent steps of a plan, unattended. Give each to a subagent of your own, all at once, and wait until every one has finished before you exit.

${list.join("\n")}

Tell each subagent its four paths. It must read its instructions, and treat its worktree as the current folder that they speak of. Before it runs tests or servers, it must source its variables file, which gives it ports of its own.
A supervisor checks each worktree separately, so a step must not rely on another's changes. Anything written outside the worktrees is discarded.`;
}
