import { count } from "../text/clip.ts";
import type { DraftPlan, IdReference } from "./draft.ts";
import { cyclesOf } from "./graph.ts";
import { assignIds, idKey } from "./ids.ts";
import type { Plan, Step } from "./plan.ts";
import { cite, type Problems } from "./problems.ts";

const MAX_IDS_SHOWN = 8;

/** Assigns ids to a draft's steps, resolves their dependencies, and reports any cycle. */
export function link(draft: DraftPlan, problems: Problems): Pick<Plan, "steps" | "barriers"> {
  const ids = assignIds(draft, problems);
  const known = new Map(ids.map((id) => [idKey(id), id]));
  const labelled = new Map<string, string[]>();
  for (const [index, { label }] of draft.steps.entries()) {
    const key = idKey(label ?? "");
    if (!labelled.get(key)?.push(ids[index] ?? "")) labelled.set(key, [ids[index] ?? ""]);
  }
  // A dialect's own dependency field prefers a step's label, and a directive prefers its id.
  const idsMatching = ({ id, fieldName }: IdReference): string[] => {
    const [byId, byLabel] = [known.get(idKey(id)), labelled.get(idKey(id))];
    return byId && !(fieldName && byLabel) ? [byId] : (byLabel ?? []);
  };
  const resolve = (references: IdReference[]) => {
    const found = references.flatMap((reference) => {
      const { id, line, fieldName } = reference;
      const meant = idsMatching(reference);
      const remedy = fieldName
        ? `correct ${cite(fieldName)}`
        : "name the step you mean with `step-id:`";
      if (meant.length === 0) problems.error(line, `no step has the id ${cite(id)}; ${remedy}`);
      if (meant.length > 1)
        problems.error(line, `${meant.length} steps are called ${cite(id)}; give each its own id`);
      return meant.length === 1 ? meant : [];
    });
    return [...new Set(found)];
  };
  const steps = draft.steps.map(
    ({ ownId: _id, label: _label, tick: _tick, ...step }, index): Step => {
      const id = ids[index] ?? "";
      const differentFrom = resolve(step.differentFrom);
      if (differentFrom.includes(id))
        problems.error(step.line, "a step cannot differ from itself; correct `differentFrom`");
      return { id, ...step, after: resolve(step.after), differentFrom };
    },
  );
  const graph = {
    steps,
    barriers: draft.barriers.map((indexes) => indexes.flatMap((index) => ids[index] ?? [])),
  };

  // If two steps share an id, the graph is ambiguous, so do not report cycles in it.
  if (known.size < steps.length) return graph;
  for (const cycle of cyclesOf(graph)) {
    // Order in the file only makes a step wait for earlier ones, so blame the step that explicitly
    // waits for a later one.
    const start = cycle.findIndex(
      (step, at) => step.line <= (cycle[(at + 1) % cycle.length]?.line ?? 0),
    );
    const names = [...cycle.slice(start), ...cycle.slice(0, start + 1)].map((step) => step.id);
    const references = draft.steps[ids.indexOf(names[0] ?? "")]?.after;
    const reference = references?.find((each) => idsMatching(each)[0] === names[1]);
    const remedy = reference?.fieldName
      ? `take one out of ${cite(reference.fieldName)}`
      : "drop a `step-after:` or reorder them";
    const line = reference?.line ?? cycle[start]?.line ?? 1;
    problems.error(line, `a cycle of steps that wait for each other: ${chain(names)}; ${remedy}`);
  }
  return graph;
}

function chain(ids: string[]): string {
  const shown =
    ids.length <= MAX_IDS_SHOWN
      ? ids
      : [...ids.slice(0, 3), `(${count(ids.length - 6, "step")})`, ...ids.slice(-3)];
  return shown.join(" → ");
}
