import { MachineFault, messageOf } from "../errors.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { processTable } from "../process/table.ts";
import { apply } from "../rules/apply/apply.ts";
import type { EvidenceMessage } from "../rules/claims.ts";
import type { Fact, Recorded } from "../rules/facts.ts";
import { requireFreeIds, withFollowUps } from "../rules/follow-ups.ts";
import {
  type Attempt,
  emptyState,
  type RunIdentity,
  type RunState,
  recordOf,
} from "../rules/state.ts";
import { type RunStatus, runStatus } from "../rules/status.ts";
import { stepState } from "../rules/step-state.ts";
import { logEvidence, logStateChange, sentEvidence } from "./a2a-log.ts";
import { type Database, NotYet, StoreDamaged } from "./database.ts";
import { EMPTY_PLAN, loadPlan, savePlan } from "./plans.ts";

const ENDS_A_LANDING: Fact["type"][] = ["attempt.landed", "run.started", "run.ended"];

/**
 * One run's facts, and the state that they add up to. Any number of processes may each hold one.
 */
export class Journal {
  readonly #db: Database;
  readonly #listeners = new Set<(fact: Recorded) => void>();
  readonly #unannounced: Recorded[] = [];
  #state: RunState;
  #steps = new Map<string, Step>();
  #seq = 0;
  #isMoving = false;

  constructor(db: Database, run: RunIdentity) {
    this.#db = db;
    this.#state = emptyState(run, EMPTY_PLAN);
    this.#replay();
  }

  get state(): RunState {
    return this.#state;
  }

  /** The sequence number of the latest fact that has been read or written. */
  get seq(): number {
    return this.#seq;
  }

  /** A step of the plan as it now stands. */
  step(id: string): Step | undefined {
    return this.#steps.get(id);
  }

  /** Whether a process is supervising the run now. */
  isLive(): boolean {
    const { supervisor } = this.#state;
    return supervisor !== null && processTable.find(supervisor.pid)?.started === supervisor.started;
  }

  /** Whether the supervisor has begun a landing, and not yet stored how it ended. */
  get isMoving(): boolean {
    return this.#isMoving;
  }

  /** Whether another process is moving the run's branch at this moment. Writes wait for that. */
  isLanding(): boolean {
    return this.#isMoving && this.#state.supervisor?.pid !== process.pid && this.isLive();
  }

  /** Whether another process holds the store's write lock. */
  isLocked(): boolean {
    return this.#db.isLocked();
  }

  status(): RunStatus {
    const live = this.isLive();
    // The supervisor may have ended normally since the last read. Read its final facts, so as not
    // to report a crash.
    if (!live) this.refresh();
    return runStatus(this.#state, live || this.isLive());
  }

  /** Tells `listener` of each new fact, whoever wrote it, once it is safely stored. */
  subscribe(listener: (fact: Recorded) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Reads the facts that other processes have written. */
  refresh(): void {
    this.#db.read(() => this.#catchUp());
    this.#announce();
  }

  /**
   * Appends the facts that `decide` returns, and returns whether there were any. `decide` sees the
   * latest state and runs under the write lock, so whatever it checks is still true when its facts
   * are stored.
   */
  write(decide: (state: RunState) => Fact[]): boolean {
    let appending = false;
    try {
      this.#db.write(() => {
        this.#catchUp();
        if (this.isLanding()) {
          const pid = this.#state.supervisor?.pid;
          throw new NotYet(
            `Process ${pid} has stopped in the middle of a landing, so nothing was changed; resume it with \`kill -CONT ${pid}\` or end it, then try again.`,
          );
        }
        const facts = decide(this.#state);
        appending = facts.length > 0;
        for (const fact of facts) this.#append(fact);
      });
    } catch (error) {
      if (appending) this.#replay();
      throw error;
    } finally {
      this.#announce();
    }
    return appending;
  }

  /**
   * Runs `write` without waiting for the disk. Only for facts that a resumed run can do without.
   */
  unflushed<T>(write: () => T): T {
    return this.#db.unflushed(write);
  }

  /**
   * Stores a new version of the plan, and returns the fact that says how it differs. Call this
   * within `write`.
   */
  replacePlan(plan: Plan): Fact[] {
    requireFreeIds(this.#state, plan);
    return JSON.stringify(plan) === JSON.stringify(this.#state.filePlan)
      ? []
      : [savePlan(this.#db, this.#state.id, plan)];
  }

  /**
   * Logs evidence that an agent sent while it worked. Evidence is not a fact, and changes no state.
   * Call this within `write`.
   */
  logEvidence(attempt: Attempt, evidence: EvidenceMessage): void {
    logEvidence(this.#db, this.#state.id, attempt, "socket", evidence);
  }

  evidenceOf(attempt: Attempt): EvidenceMessage[] {
    return sentEvidence(this.#db, this.#state.id, attempt);
  }

  /**
   * Rebuilds the state from all stored facts: on opening, and after a failed write has left the
   * state ahead of the store.
   */
  #replay(): void {
    const { id, root, planPath, branch } = this.#state;
    this.#state = emptyState({ id, root, planPath, branch }, EMPTY_PLAN);
    this.#seq = 0;
    this.#db.read(() => this.#catchUp());
    this.#unannounced.length = 0;
  }

  #catchUp(): void {
    try {
      this.#readNewFacts();
    } catch (error) {
      if (error instanceof MachineFault && !(error instanceof StoreDamaged)) throw error;
      const { id, planPath } = this.#state;
      const cause = error instanceof StoreDamaged ? error.cause : error;
      throw new StoreDamaged(
        `The stored record of run ${id} (${planPath}) is damaged (${messageOf(cause)}); \`proctor doctor\` says how to recover.`,
        { cause },
      );
    }
  }

  #readNewFacts(): void {
    const rows = this.#db.all<{ seq: number; at: number; fact: string }>(
      "SELECT seq, at, fact FROM facts WHERE run_id = ? AND seq > ? ORDER BY seq",
      this.#state.id,
      this.#seq,
    );
    const facts = rows.map(({ seq, at, fact }): Recorded => ({ ...JSON.parse(fact), seq, at }));
    if (facts.some((fact) => fact.type === "plan.changed")) this.#loadPlan();
    for (const fact of facts) this.#apply(fact);
  }

  #append(fact: Fact): void {
    const { id: run } = this.#state;
    const at = Date.now();
    const seq = this.#db.run(
      "INSERT INTO facts (run_id, at, fact) VALUES (?, ?, ?)",
      run,
      at,
      JSON.stringify(fact),
    );
    const recorded = { ...fact, seq, at };
    if (fact.type === "plan.changed") this.#loadPlan();

    const concerned =
      "step" in fact
        ? [fact.step]
        : fact.type === "run.noted"
          ? []
          : [...this.#state.records.keys()];
    const stateOf = (id: string) =>
      stepState(this.step(id) ?? { done: false }, recordOf(this.#state, id));
    const before = concerned.map(stateOf);
    this.#apply(recorded);
    for (const [index, id] of concerned.entries()) {
      if (stateOf(id) !== before[index]) logStateChange(this.#db, run, id, stateOf(id), at);
    }
    if (recorded.type === "attempt.returned" && Object.keys(recorded.report).length > 0) {
      const from = { step: recorded.step, number: recorded.attempt };
      logEvidence(this.#db, run, from, "report", {
        messageId: `${run}-${seq}`,
        data: recorded.report,
      });
    }
  }

  #apply(fact: Recorded): void {
    apply(this.#state, fact);
    if (fact.type === "run.extended") this.#indexSteps();
    this.#seq = fact.seq;
    if (fact.type === "attempt.verified") this.#isMoving = fact.moving === true;
    else if (ENDS_A_LANDING.includes(fact.type)) this.#isMoving = false;
    this.#unannounced.push(fact);
  }

  #loadPlan(): void {
    const state = this.#state;
    state.filePlan = loadPlan(this.#db, state.id);
    state.plan = withFollowUps(state.filePlan, state.followUps);
    this.#indexSteps();
  }

  #indexSteps(): void {
    this.#steps = new Map(this.#state.plan.steps.map((step) => [step.id, step]));
  }

  #announce(): void {
    for (const fact of this.#unannounced.splice(0))
      for (const listener of this.#listeners) listener(fact);
  }
}
