import { UserError } from "../../errors.ts";
import { describeCheck, type Plan } from "../../plan/plan.ts";
import { grouped } from "../../text/clip.ts";

/** `after` spells out what barriers share, so two wide groups print their product. */
const MOST_JSON_DEPENDENCIES = 50_000_000;

/** One JSON object, in pieces. The steps that share a barrier share its bytes, which keeps memory linear. */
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
    const { id, title, line, done, needsApproval } = step;
    const barrier = barriers[step.barrier ?? -1];
    const further = step.after.filter((other) => !barrier?.ids.has(other));
    yield `${index > 0 ? "," : ""}{${members({ id, title, line, done, needsApproval })},"after":[`;
    if (barrier) yield barrier.json;
    const comma = barrier?.ids.size && further.length > 0 ? "," : "";
    yield `${comma}${members(further)}],${members({ checks: step.checks.map(describeCheck) })}}`;
  }
  yield `],${members({ checks: plan.checks, warnings: plan.warnings })}}\n`;
}
