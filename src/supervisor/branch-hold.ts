// Keeps verified work from landing while a person is using the run's branch.
import type { Branch } from "../git/branch.ts";
import type { BranchUse } from "../rules/branch-use.ts";
import { quote } from "../text/shell.ts";
import type { Lease } from "./lease.ts";

/** What a person is doing with a branch that the run left at `tip`, if anything. */
export function useOf(branch: Branch, tip: string): BranchUse | null {
  if (branch.isCheckedOut()) return "checked-out";
  return branch.wasCommittedOn(tip) ? "committed-on" : null;
}

export class BranchHold {
  /** What keeps verified work from landing, as of the last `update`. */
  use: BranchUse | null = null;
  readonly #lease: Lease;
  readonly #branch: Branch;
  readonly #warning: string;

  constructor(lease: Lease, branch: Branch) {
    this.#lease = lease;
    this.#branch = branch;
    this.#warning = lease.secrets.mask(
      `${branch.name} is checked out, so verified steps wait to land until you switch away. \`git switch --detach ${quote(branch.name)}\` keeps its files, and frees it.`,
    );
  }

  /** Looks at the branch only if verified work is waiting, which in most runs it never is. */
  update(running: { has(step: string): boolean }): void {
    // Only a new start builds on a person's commits, so there is no need to look again.
    if (this.use === "committed-on") return;
    const { openAttempts, tip } = this.#lease.state;
    const waits = [...openAttempts].some((one) => one.verification && !running.has(one.step));
    this.#set(waits ? useOf(this.#branch, tip) : null);
  }

  /** Withdraws the warning, since the run's ending says what is left to do. */
  end(): void {
    this.#set(null, "The verified work is kept for the next start.");
  }

  #set(use: BranchUse | null, note?: string): void {
    if (use === this.use) return;
    if (this.use === "checked-out") {
      const text = note ?? `No step waits for you to leave ${this.#branch.name} now.`;
      this.#lease.record({ type: "run.noted", text, warning: false, withdraws: this.#warning });
    }
    if (use === "checked-out") this.#lease.warn(this.#warning);
    this.use = use;
  }
}
