import { statSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { UserError } from "../errors.ts";
import { DIALECT_NAMES, type DialectName } from "../plan/dialects/names.ts";
import { filesOf } from "../plan/folder.ts";
import { isToRun, type Plan, type Step } from "../plan/plan.ts";
import { readPlanFile } from "../plan/read.ts";
import { checkId } from "../rules/checks.ts";
import { requireFreeIds } from "../rules/follow-ups.ts";
import { titleOf } from "../rules/plan-match.ts";
import { few } from "../text/clip.ts";
import type { Lease } from "./lease.ts";
import { runOfPlan } from "./start/identify.ts";

export interface Reading {
  dialect: DialectName;
  plan: Plan;
}

/** The plan as its run last read it, if `proctor run` would resume one. */
export function earlierPlan(
  { store, repository }: CommandContext,
  planFile: string,
  { fresh }: Pick<Settings, "fresh">,
): Plan | undefined {
  const run = fresh ? undefined : runOfPlan({ store, repository }, planFile);
  return run && store.readableJournals([run])[0]?.state.filePlan;
}

const dialectOf = (plan: Plan) => DIALECT_NAMES.find((name) => name === plan.dialect);

function sharesAStep(earlier: Plan, plan: Plan): boolean {
  const titles = new Set(earlier.steps.map(({ title }) => title));
  return plan.steps.some(({ title }) => titles.has(title));
}

/** The plan's file, which the user may edit while the run is up. */
export class PlanFile {
  readonly path: string;
  /** Throws a `UserError` for a plan that this run cannot carry out. */
  validate: (plan: Plan) => void = () => {};
  /** Whether the file has changed for another reason than that somebody edited the plan. */
  isNoEdit: () => boolean = () => false;
  readonly #typedPath: string;
  readonly #strict: boolean | undefined;
  #dialect: DialectName | undefined;
  #version = "";

  constructor(typedPath: string, { strict, dialect }: Pick<Settings, "strict" | "dialect">) {
    this.path = path.resolve(typedPath);
    this.#typedPath = typedPath;
    this.#strict = strict;
    this.#dialect = dialect;
  }

  /**
   * Reads the plan. Every later reading is in the same dialect, so that no edit changes what a step
   * is. `earlier` is the plan of the run that this start would resume.
   */
  read(earlier?: Plan): Plan {
    this.#version = this.#currentVersion();
    const plan = earlier && !this.#dialect ? this.#readLike(earlier) : this.#readAs(this.#dialect);
    this.#dialect = dialectOf(plan);
    return plan;
  }

  /** The readings that a person should choose between, or none if the reading is settled. */
  readingsInDoubt(earlier?: Plan): Reading[] {
    const plan = this.read(earlier);
    const chosen = dialectOf(plan);
    if (!plan.otherReadings || !chosen || (earlier && sharesAStep(earlier, plan))) return [];
    return [chosen, ...plan.otherReadings].flatMap((dialect) => {
      const reading = this.#tryAs(dialect);
      return reading instanceof UserError ? [] : { dialect, plan: reading };
    });
  }

  /** Reads in the earlier run's dialect, unless the file now holds another plan altogether. */
  #readLike(earlier: Plan): Plan {
    const detected = this.#tryAs(undefined);
    const isValid = !(detected instanceof UserError);
    if (isValid && detected.dialect === earlier.dialect) return detected;
    const kept = this.#tryAs(dialectOf(earlier));
    if (kept instanceof UserError) {
      if (isValid && titleOf(earlier) && titleOf(earlier) === titleOf(detected)) throw kept;
    } else if (sharesAStep(earlier, kept)) {
      if (isValid)
        kept.warnings.push(
          `The run began with this plan read as ${kept.dialect}, and keeps to that. To read it as ${detected.dialect}, add --dialect ${detected.dialect}.`,
        );
      return kept;
    }
    if (!isValid) throw detected;
    return detected;
  }

  #readAs(dialect: DialectName | undefined): Plan {
    return readPlanFile(this.#typedPath, { strict: this.#strict, dialect });
  }

  #tryAs(dialect: DialectName | undefined): Plan | UserError {
    try {
      return this.#readAs(dialect);
    } catch (error) {
      if (error instanceof UserError) return error;
      throw error;
    }
  }

  /**
   * Reads the plan again if its file has changed, which closes the attempts of reworded steps. An
   * edit with errors is ignored, with a warning. During a landing, an edit waits for the next call.
   */
  adoptEdits(lease: Lease): void {
    if (lease.journal.isMoving) return;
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
    const weakened = lease.state.filePlan.steps.filter(isToRun).filter(isWeakenedIn(plan));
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
    const versions = filesOf(this.path).map((file) => {
      const stats = statSync(file, { throwIfNoEntry: false });
      return stats?.size ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
    });
    // Some editors remove or empty a file just before they write it.
    return versions.some(Boolean) ? versions.join() : this.#version;
  }
}

function isWeakenedIn(plan: Plan): (step: Step) => boolean {
  const now = new Map(
    plan.steps.filter(isToRun).map(({ id, checks }) => [id, checks.map(checkId)]),
  );
  return ({ id, checks }) =>
    !now.has(id) || checks.some((check) => !now.get(id)?.includes(checkId(check)));
}
