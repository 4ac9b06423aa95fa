// Native fan-out: several attempts go to one invocation of an agent, which hands them to subagents of its own.
// Each still has its own worktree, and is snapshotted and verified like any other.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Usage } from "../rules/claims.ts";
import { few } from "../text/clip.ts";
import { removeFolder } from "../worktree/remove.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { AgentEvent, Outcome } from "./agent.ts";
import type { Assignment, AttemptRunner, Submission } from "./attempt-runner.ts";
import { type Bench, invoke } from "./invoke.ts";
import { readReport } from "./report.ts";
import { keepingWork } from "./salvage.ts";

interface Member {
  assignment: Assignment;
  worktree: Worktree;
  brief: string;
  report: string;
}

const NOTHING: Outcome = { failure: null, report: {}, usage: { tokens: null, costUsd: null } };

/** Takes exactly `count` assignments, and starts the agent once all of their worktrees are ready. */
export class FanOut implements AttemptRunner {
  readonly howToReport = "Write the JSON object to the report file that you were given with this step.";
  readonly #bench: Bench;
  readonly #count: number;
  readonly #folder: string;
  readonly #members: Member[] = [];
  readonly #lead = new AbortController();
  readonly #outcome: Promise<Outcome>;
  #allReady = () => {};
  #arrived = 0;
  #unready: number;
  #unfinished: number;

  constructor(bench: Bench, count: number) {
    this.#bench = bench;
    this.#count = count;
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
    const at = path.join(this.#folder, "work", `${++this.#arrived}-${step.replace(/[^\w-]/g, "_").slice(0, 40)}`);
    let ready = false;
    try {
      return await this.#bench.pool.lend({ commit: start, head: base, signal, at }, (worktree) => {
        const member = { assignment, worktree, brief: `${at}.md`, report: `${at}.report.json` };
        writeFileSync(member.brief, assignment.prompt);
        this.#members.push(member);
        ready = true;
        this.#countReady();
        return keepingWork(this.#bench.repository, worktree, assignment, () => this.#shareOf(member));
      });
    } finally {
      if (!ready) this.#countReady();
      if (--this.#unfinished === 0) await removeFolder(this.#folder);
    }
  }

  #countReady(): void {
    if (--this.#unready === 0) this.#allReady();
  }

  /** A member that is called off leaves at once, and the agent goes on for the others. The last to go ends it. */
  async #shareOf({ assignment: { signal }, report }: Member): Promise<Outcome> {
    const left = new Promise<null>((resolve) => {
      const leave = () =>
        this.#members.every(({ assignment }) => assignment.signal.aborted) ? this.#lead.abort() : resolve(null);
      if (signal.aborted) leave();
      // Deferred, so that an interrupt, which aborts them one by one, is seen whole.
      else signal.addEventListener("abort", () => queueMicrotask(leave));
    });
    const outcome = await Promise.race([this.#outcome, left]);
    if (!outcome) return NOTHING;
    return { failure: outcome.failure, report: readReport(report), usage: this.#split(outcome.usage) };
  }

  async #invoke(): Promise<Outcome> {
    const members = this.#members;
    const first = members[0]?.assignment;
    if (!first) return NOTHING;
    const agent = this.#bench.agentNamed(first.agent);
    const cwd = path.join(this.#folder, "work");
    mkdirSync(cwd, { recursive: true });
    // Some agents refuse to start outside a repository.
    await this.#bench.repository.git.run(["init", "--quiet", "--template=", cwd]);
    const own = new Set([...readdirSync(cwd), ...members.map(({ report }) => path.basename(report))]);

    const emit = (event: AgentEvent) => {
      for (const { assignment } of this.#present())
        assignment.emit(event.type === "usage" ? { ...event, usage: this.#split(event.usage) } : event);
    };
    const steps = members.map(({ assignment: { step, attempt }, worktree, brief, report }) => ({
      step,
      attempt,
      worktree: worktree.site.path,
      brief,
      report,
    }));
    const limits = this.#bench.limitsFor(agent);
    const outcome = await invoke(this.#bench, agent, {
      prompt: leadPrompt(steps),
      cwd,
      env: { PROCTOR_STEPS: JSON.stringify(steps) },
      // Some agents are silent for as long as their subagents work.
      limits: agent.capabilities.subagents === "silent" ? { ...limits, stallMs: limits.timeoutMs } : limits,
      signal: this.#lead.signal,
      emit,
      folder: this.#folder,
      sites: members.map(({ worktree }) => worktree.site),
    });
    const strays = readdirSync(cwd).filter((name) => !own.has(name));
    if (strays.length > 0)
      emit({ type: "output", data: `\n[These belong to no step, and will not land: ${few(strays).join(", ")}]\n` });
    return outcome;
  }

  #present(): Member[] {
    return this.#lead.signal.aborted ? [] : this.#members.filter(({ assignment }) => !assignment.signal.aborted);
  }

  /** No agent says what each subagent cost, so those who are still there share the total evenly. */
  #split({ tokens, costUsd }: Usage): Usage {
    const share = (total: number | null) => (total === null ? null : total / (this.#present().length || this.#count));
    return { tokens: share(tokens), costUsd: share(costUsd) };
  }
}

function leadPrompt(steps: { step: string; worktree: string; brief: string; report: string }[]): string {
  const list = steps.map(
    ({ step, worktree, brief, report }) =>
      `- ${step}\n  - worktree: ${worktree}\n  - instructions: ${brief}\n  - report file: ${report}`,
  );
  return `You are leading ${steps.length} independent steps of a plan, unattended. Give each to a subagent of your own, all at once, and wait until every one has finished before you exit.

${list.join("\n")}

Tell each subagent its three paths. It must read its instructions, and treat its worktree as the current folder that they speak of.
A supervisor checks each worktree separately, so a step must not rely on another's changes. Anything written outside the worktrees is discarded.`;
}
