import { count } from "../text/clip.ts";
import type { DraftPlan, Mention } from "./draft.ts";
import { cyclesOf } from "./graph.ts";
import { assignIds, idKey } from "./ids.ts";
import type { Plan, Step } from "./plan.ts";
import { cite, type Problems } from "./problems.ts";

const MOST_NAMED = 8;

/** Gives a draft's steps their ids, and sees that they can all run. */
export function link(draft: DraftPlan, problems: Problems): Pick<Plan, "steps" | "barriers"> {
  const ids = assignIds(draft, problems);
  const known = new Map(ids.map((id) => [idKey(id), id]));
  const labelled = new Map<string, string[]>();
  for (const [index, { label }] of draft.steps.entries()) {
    const key = idKey(label ?? "");
    if (!labelled.get(key)?.push(ids[index] ?? "")) labelled.set(key, [ids[index] ?? ""]);
  }
  // A dialect's own dependency means a label first, and a directive an id.
  const meantBy = ({ id, key }: Mention): string[] => {
    const [byId, byLabel] = [known.get(idKey(id)), labelled.get(idKey(id))];
    return byId && !(key && byLabel) ? [byId] : (byLabel ?? []);
  };
  const resolve = (mentions: Mention[]) => {
    const found = mentions.flatMap((mention) => {
      const { id, line, key } = mention;
      const meant = meantBy(mention);
      const remedy = key ? `correct ${cite(key)}` : "name the step you mean with `step-id:`";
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

  // With one id on two steps, any cycle would be a guess.
  if (known.size < steps.length) return graph;
  for (const cycle of cyclesOf(graph)) {
    // The layout only points backwards, so the fault lies with a step that asks for a later one.
    const start = cycle.findIndex(
      (step, at) => step.line <= (cycle[(at + 1) % cycle.length]?.line ?? 0),
    );
    const names = [...cycle.slice(start), ...cycle.slice(0, start + 1)].map((step) => step.id);
    const mentions = draft.steps[ids.indexOf(names[0] ?? "")]?.after;
    const mention = mentions?.find((each) => meantBy(each)[0] === names[1]);
    const remedy = mention?.key
      ? `take one out of ${cite(mention.key)}`
      : "drop a `step-after:` or reorder them";
    const line = mention?.line ?? cycle[start]?.line ?? 1;
    problems.error(line, `a cycle of steps that wait for each other: ${chain(names)}; ${remedy}`);
  }
  return graph;
}

function chain(ids: string[]): string {
  const shown =
    ids.length <= MOST_NAMED
      ? ids
      : [...ids.slice(0, 3), `(${count(ids.length - 6, "step")})`, ...ids.slice(-3)];
  return shown.join(" → ");
}
