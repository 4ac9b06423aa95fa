import { statSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import { UserError } from "../errors.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { readPlanFile } from "../plan/read.ts";
import { checkId } from "../rules/checks.ts";
import { requireFreeIds } from "../rules/follow-ups.ts";
import { few } from "../text/clip.ts";
import type { Lease } from "./lease.ts";

/** The plan's file, which the user may edit while the run is up. */
export class PlanFile {
  readonly path: string;
  /** Throws a `UserError` for a plan that this run cannot carry out. */
  validate: (plan: Plan) => void = () => {};
  /** Whether the file has changed for another reason than that somebody edited the plan. */
  isNoEdit: () => boolean = () => false;
  readonly #read: () => Plan;
  #version = "";

  constructor(typedPath: string, { strict, dialect }: Pick<Settings, "strict" | "dialect">) {
    this.path = path.resolve(typedPath);
    this.#read = () => readPlanFile(typedPath, { strict, dialect });
  }

  read(): Plan {
    this.#version = this.#currentVersion();
    return this.#read();
  }

  /**
   * Reads the plan again if its file has changed, which closes the attempts of reworded steps. An
   * edit with errors is ignored, with a warning.
   */
  adoptEdits(lease: Lease): void {
    if (this.#currentVersion() === this.#version || this.isNoEdit()) return;
    let plan: Plan;
    try {
      plan = this.read();
      this.validate(plan);
      requireFreeIds(lease.state, plan);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      lease.warn(
        `The plan was edited, but the run keeps to its last good version: ${error.message}`,
      );
      return;
    }
    // Without a sandbox an agent can edit the plan too, so any weakening gets a warning.
    const weakened = lease.state.filePlan.steps
      .filter((step) => !step.done)
      .filter(isWeakenedIn(plan));
    const unasked = plan.checks.filter(
      (check) =>
        ![...lease.state.plan.checks, ...(lease.state.options?.checks ?? [])].includes(check),
    );
    if (unasked.length > 0)
      lease.warn(
        `The plan gained plan-wide checks that this start does not run: ${few(unasked).join(", ")}. They are read when a run starts.`,
      );
    lease.write(() => lease.journal.replacePlan(plan));
    if (weakened.length > 0) {
      const ids = few(weakened.map(({ id }) => id)).join(", ");
      lease.warn(
        `While the run was up, an edit to the plan removed, ticked or changed the checks of: ${ids}. Make sure that it was yours.`,
      );
    }
  }

  #currentVersion(): string {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    // Some editors remove or empty a file just before they write it.
    return stats?.size ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : this.#version;
  }
}

function isWeakenedIn(plan: Plan): (step: Step) => boolean {
  const now = new Map(
    plan.steps.filter(({ done }) => !done).map(({ id, checks }) => [id, checks.map(checkId)]),
  );
  return ({ id, checks }) =>
    !now.has(id) || checks.some((check) => !now.get(id)?.includes(checkId(check)));
}
