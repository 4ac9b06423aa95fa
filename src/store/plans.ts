// Saves and loads a run's parsed plan.
import { enclosingGroups, isToRun, type Plan, type Step } from "../plan/plan.ts";
import type { Fact } from "../rules/facts.ts";
import { sha256 } from "../text/hash.ts";
import type { Database } from "./database.ts";

export const EMPTY_PLAN: Plan = {
  dialect: "native",
  steps: [],
  groups: [],
  barriers: [],
  checks: [],
  warnings: [],
};

export function loadPlan(db: Database, run: string): Plan {
  const outline = db.get<{ plan: string }>("SELECT plan FROM runs WHERE id = ?", run);
  const steps = db.all<{ definition: string }>(
    "SELECT definition FROM steps WHERE run_id = ? AND position IS NOT NULL ORDER BY position",
    run,
  );
  return {
    ...JSON.parse(outline?.plan ?? "{}"),
    steps: steps.map(({ definition }) => JSON.parse(definition)),
  };
}

/**
 * Stores a new version of the plan, and returns a fact that says how it differs. Removed steps are
 * kept, in case they return.
 */
export function savePlan(db: Database, run: string, plan: Plan): Fact {
  const rows = db.all<{ definition: string; position: number | null }>(
    "SELECT definition, position FROM steps WHERE run_id = ?",
    run,
  );
  const current = new Map(plan.steps.map((step) => [step.id, step]));
  const reworded: string[] = [];
  const withdrawn: string[] = [];
  for (const { definition, position } of rows) {
    const before: Step = JSON.parse(definition);
    const now = current.get(before.id);
    if (now && now.fingerprint !== before.fingerprint) reworded.push(before.id);
    else if (now ? !isToRun(now) && isToRun(before) : position !== null) withdrawn.push(before.id);
  }

  const newBackground = rows.length > 0 ? withNewBackground(loadPlan(db, run), plan) : [];

  db.run("UPDATE runs SET plan = ? WHERE id = ?", JSON.stringify({ ...plan, steps: [] }), run);
  db.run("UPDATE steps SET position = NULL WHERE run_id = ?", run);
  for (const [position, step] of plan.steps.entries()) {
    db.run(
      "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)",
      run,
      step.id,
      position,
      JSON.stringify(step),
    );
  }
  return {
    type: "plan.changed",
    reworded,
    withdrawn,
    ...(newBackground.length > 0 && { newBackground }),
  };
}

function withNewBackground(before: Plan, now: Plan): string[] {
  const [backgroundBefore, backgroundNow] = [backgroundsIn(before), backgroundsIn(now)];
  return [...backgroundNow].flatMap(([id, text]) =>
    (backgroundBefore.get(id) ?? text) === text ? [] : id,
  );
}

/**
 * For each step, a hash of the prose in the groups around it. Rewrapping a paragraph, or ticking a
 * box in it, does not change the hash.
 */
function backgroundsIn(plan: Plan): Map<string, string> {
  const plain = (text: string) => text.replace(/\[x\]/gi, "[ ]").replace(/\s+/g, " ").trim();
  const digests = new Map(
    plan.groups.map((group) => [group, plain(group.narrative) && sha256(plain(group.narrative))]),
  );
  return new Map(
    plan.steps.map((step) => [
      step.id,
      enclosingGroups(plan, step)
        .map((group) => digests.get(group))
        .join(""),
    ]),
  );
}
