import { statSync } from "node:fs";
import { UserError } from "../errors.ts";
import type { Plan } from "../plan/plan.ts";
import type { Lease } from "./lease.ts";

/** The plan's file, which its person may edit while the run is up. */
export class PlanSource {
  readonly file: string;
  readonly #read: () => Plan;
  #version = "";

  constructor(file: string, read: () => Plan) {
    this.file = file;
    this.#read = read;
  }

  read(): Plan {
    this.#version = this.#currentVersion();
    return this.#read();
  }

  /** Takes in any edit, which closes the attempts of reworded steps. A plan with errors leaves the run as it was. */
  adoptEdits(lease: Lease): void {
    if (this.#currentVersion() === this.#version) return;
    let plan: Plan;
    try {
      plan = this.read();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      lease.warn(`The plan was edited, but the run keeps to its last good version: ${error.message}`);
      return;
    }
    lease.write(() => lease.journal.replacePlan(plan));
  }

  #currentVersion(): string {
    const stats = statSync(this.file, { throwIfNoEntry: false });
    // Some editors remove or empty a file just before they write it.
    return stats?.size ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : this.#version;
  }
}
