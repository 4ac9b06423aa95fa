import { UserError } from "../../errors.ts";
import { describeCheck, needsTests, type Plan } from "../../plan/plan.ts";
import { grouped } from "../../text/clip.ts";

/**
 * The JSON lists each step's dependencies in full, so two wide groups in sequence print the product
 * of their sizes. This caps the total.
 */
const MOST_JSON_DEPENDENCIES = 50_000_000;

/**
 * Yields a plan's JSON in chunks. Steps behind the same barrier share one buffer of dependencies,
 * which keeps memory linear in the size of the plan.
 */
export function* planJson(plan: Plan): Generator<string | Buffer> {
  const total = plan.steps.reduce(
    (sum, step) => sum + (plan.barriers[step.barrier ?? -1]?.length ?? 0),
    0,
  );
  if (total > MOST_JSON_DEPENDENCIES) {
    const limit = grouped(MOST_JSON_DEPENDENCIES);
    throw new UserError(
      `The JSON would list over ${limit} dependencies; leave out --json, or split the widest list.`,
    );
  }
  const members = (value: object) => JSON.stringify(value).slice(1, -1);
  const barriers = plan.barriers.map((ids) => ({
    ids: new Set(ids),
    json: Buffer.from(members(ids)),
  }));

  yield `{${members({ dialect: plan.dialect })},"steps":[`;
  for (const [index, step] of plan.steps.entries()) {
    const { id, title, line, done, calledOff, needsApproval } = step;
    const barrier = barriers[step.barrier ?? -1];
    const further = step.after.filter((other) => !barrier?.ids.has(other));
    yield `${index > 0 ? "," : ""}{${members({ id, title, line, done, calledOff, needsApproval, needsTests: needsTests(step) })},"after":[`;
    if (barrier) yield barrier.json;
    const comma = barrier?.ids.size && further.length > 0 ? "," : "";
    yield `${comma}${members(further)}],${members({ checks: step.checks.map(describeCheck) })}}`;
  }
  yield `],${members({ checks: plan.checks, warnings: plan.warnings })}}\n`;
}
