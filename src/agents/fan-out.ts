// Native fan-out: several attempts go to one invocation of an agent, which hands them to subagents of its own.
// Each still has its own worktree, and is snapshotted and verified like any other.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { few } from "../text/clip.ts";
import { removeFolder } from "../worktree/remove.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { AgentEvent, Outcome } from "./agent.ts";
import type { Assignment, AttemptRunner, Submission } from "./attempt-runner.ts";
import { keepingWork } from "./collect.ts";
import { invoke, type RunnerDeps } from "./invoke.ts";
import { readReport } from "./report.ts";
import { Shares } from "./shares.ts";

interface Member {
  assignment: Assignment;
  worktree: Worktree;
  brief: string;
  report: string;
}

const NOTHING: Outcome = { failure: null, report: {}, usage: { tokens: null, costUsd: null } };

/** Takes exactly `count` assignments, and starts the agent once all of their worktrees are ready. */
export class FanOut implements AttemptRunner {
  readonly howToReport =
    "Write the JSON object to the report file that you were given with this step.";
  readonly #bench: RunnerDeps;
  readonly #folder: string;
  /** Those whose worktree is ready, and who have not left. */
  readonly #members = new Set<Member>();
  readonly #lead = new AbortController();
  readonly #outcome: Promise<Outcome>;
  /** Null until the agent starts. */
  #shares: Shares | null = null;
  #allReady = () => {};
  #arrived = 0;
  #unready: number;
  #unfinished: number;

  constructor(bench: RunnerDeps, count: number) {
    this.#bench = bench;
    this.#unready = count;
    this.#unfinished = count;
    this.#folder = bench.pool.newFolder("fan-out");
    this.#outcome = new Promise<void>((resolve) => {
      this.#allReady = resolve;
    }).then(() => this.#invoke());
  }

  async run(assignment: Assignment): Promise<Submission> {
    const { step, start, base, signal } = assignment;
    // The agent starts in the folder that holds all of these, since that is all that its own sandbox lets it write.
    const at = path.join(
      this.#folder,
      "work",
      `${++this.#arrived}-${step.replace(/[^\w-]/g, "_").slice(0, 40)}`,
    );
    let ready = false;
    try {
      return await this.#bench.pool.use({ commit: start, head: base, signal, at }, (worktree) => {
        const member = { assignment, worktree, brief: `${at}.md`, report: `${at}.report.json` };
        writeFileSync(member.brief, assignment.prompt);
        this.#members.add(member);
        ready = true;
        this.#countReady();
        return keepingWork(this.#bench, worktree, assignment, () => this.#shareOf(member));
      });
    } finally {
      if (!ready) this.#countReady();
      if (--this.#unfinished === 0) await removeFolder(this.#folder);
    }
  }

  #countReady(): void {
    if (--this.#unready === 0) this.#allReady();
  }

  async #shareOf(member: Member): Promise<Outcome> {
    const { signal } = member.assignment;
    const outcome = await Promise.race([this.#outcome, calledOff(signal)]);
    // The agent goes on for the others. The last to be called off ends it, and waits to learn what it spent.
    if (
      !outcome &&
      this.#shares &&
      [...this.#members].every(({ assignment }) => assignment.signal.aborted)
    ) {
      this.#lead.abort();
      await this.#outcome;
    }
    this.#members.delete(member);
    const usage = this.#shares?.take() ?? NOTHING.usage;
    return outcome
      ? { failure: outcome.failure, report: readReport(member.report), usage }
      : { ...NOTHING, usage };
  }

  async #invoke(): Promise<Outcome> {
    const members = [...this.#members];
    const first = members[0]?.assignment;
    if (!first) return NOTHING;
    const shares = new Shares(members.length);
    this.#shares = shares;
    const agent = this.#bench.agentNamed(first.agent);
    const cwd = path.join(this.#folder, "work");
    mkdirSync(cwd, { recursive: true });
    // Some agents refuse to start outside a repository.
    await this.#bench.repository.git.run(["init", "--quiet", "--template=", cwd]);
    const own = new Set([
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
        worktree: worktree.site.path,
        brief,
        report,
        token: credential?.token,
      }),
    );
    const limits = this.#bench.limitsFor(agent);
    const outcome = await invoke(this.#bench, agent, {
      prompt: leadPrompt(steps),
      cwd,
      env: { PROCTOR_STEPS: JSON.stringify(steps) },
      // Some agents are silent for as long as their subagents work.
      limits:
        agent.capabilities.subagents === "silent"
          ? { ...limits, stallMs: limits.timeoutMs }
          : limits,
      signal: this.#lead.signal,
      emit,
      folder: this.#folder,
      socket: first.credential?.socket,
      sites: members.map(({ worktree }) => worktree.site),
    });
    shares.update(outcome.usage);
    const strays = straysIn(cwd, own);
    if (strays.length > 0) {
      const leader = `${agent.name}, while leading ${few(steps.map(({ step }) => step)).join(", ")}`;
      emit({
        type: "warning",
        text: `${leader}, wrote outside their worktrees. Discarded: ${few(strays).join(", ")}`,
      });
    }
    return outcome;
  }
}

function calledOff(signal: AbortSignal): Promise<null> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(null);
    else signal.addEventListener("abort", () => resolve(null));
  });
}

/** Empty folders hold no work, and Codex's sandbox leaves some behind when it is ended. */
function straysIn(folder: string, own: Set<string>): string[] {
  const entries = (at: string) => {
    try {
      return readdirSync(at, { withFileTypes: true });
    } catch {
      return []; // The agent removed it, or locked it.
    }
  };
  return entries(folder)
    .filter((entry) => !own.has(entry.name))
    .filter((entry) => !entry.isDirectory() || entries(path.join(folder, entry.name)).length > 0)
    .map(({ name }) => name);
}

function leadPrompt(
  steps: { step: string; worktree: string; brief: string; report: string }[],
): string {
  const list = steps.map(
    ({ step, worktree, brief, report }) =>
      `- ${step}\n  - worktree: ${worktree}\n  - instructions: ${brief}\n  - report file: ${report}`,
  );
  return `You are leading ${steps.length} independent steps of a plan, unattended. Give each to a subagent of your own, all at once, and wait until every one has finished before you exit.

${list.join("\n")}

Tell each subagent its three paths. It must read its instructions, and treat its worktree as the current folder that they speak of.
A supervisor checks each worktree separately, so a step must not rely on another's changes. Anything written outside the worktrees is discarded.`;
}
