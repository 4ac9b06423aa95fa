import { count } from "../text/clip.ts";
import type { DraftPlan } from "./draft.ts";
import { cyclesOf } from "./graph.ts";
import { assignIds, idKey } from "./ids.ts";
import type { Plan, Step } from "./plan.ts";
import { cite, type Problems } from "./problems.ts";

const MOST_NAMED = 8;

/** Gives a draft's steps their ids, and sees that they can all run. */
export function link(draft: DraftPlan, problems: Problems): Pick<Plan, "steps" | "barriers"> {
  const ids = assignIds(draft, problems);
  const known = new Map(ids.map((id) => [idKey(id), id]));
  const steps = draft.steps.map(({ ownId: _, after: mentions, ...step }, index): Step => {
    const after = new Set<string>();
    for (const { id, line } of mentions) {
      const found = known.get(idKey(id));
      if (found) after.add(found);
      else problems.error(line, `no step has the id ${cite(id)}; name the step you mean with \`step-id:\``);
    }
    return { id: ids[index] ?? "", ...step, after: [...after] };
  });
  const graph = { steps, barriers: draft.barriers.map((indexes) => indexes.flatMap((index) => ids[index] ?? [])) };

  // With one id on two steps, any cycle would be a guess.
  if (known.size < steps.length) return graph;
  for (const cycle of cyclesOf(graph)) {
    // The layout only points backwards, so the fault lies with a step that asks for a later one.
    const start = cycle.findIndex((step, at) => step.line <= (cycle[(at + 1) % cycle.length]?.line ?? 0));
    const names = [...cycle.slice(start), ...cycle.slice(0, start + 1)].map((step) => step.id);
    const mentions = draft.steps[ids.indexOf(names[0] ?? "")]?.after;
    const line = mentions?.find(({ id }) => known.get(idKey(id)) === names[1])?.line ?? cycle[start]?.line ?? 1;
    problems.error(
      line,
      `a cycle of steps that wait for each other: ${chain(names)}; drop a \`step-after:\` or reorder them`,
    );
  }
  return graph;
}

function chain(ids: string[]): string {
  const shown =
    ids.length <= MOST_NAMED ? ids : [...ids.slice(0, 3), `(${count(ids.length - 6, "step")})`, ...ids.slice(-3)];
  return shown.join(" → ");
}
