// Lays out the plan graph: where groups and steps go, and which arrows join them. The layout
// depends only on the plan, never on the steps' states.

import type { RunDetail } from "../../src/queries/run.ts";
import { groupBy } from "../../src/text/lists.ts";

type GraphStep = Pick<RunDetail["steps"][number], "id" | "group" | "barrier" | "after">;
export interface PlanStructure extends Pick<RunDetail, "groups" | "barriers"> {
  steps: GraphStep[];
}

/** An arrow between two nodes, each named by one of the functions in `nodes`. */
export type Edge = [from: string, to: string];

export interface GroupBox {
  group: number;
  title: string;
  /** The ids of the group's steps, in stages. A step depends only on steps of earlier stages. */
  stages: string[][];
  edges: Edge[];
}

export interface GraphLayout {
  levels: GroupBox[][];
  edges: Edge[];
}

export const nodes = {
  step: (id: string) => `step ${id}`,
  stage: (index: number) => `stage ${index}`,
  group: (index: number) => `group ${index}`,
  level: (index: number) => `level ${index}`,
};

/** With more arrows per node than this, only one arrow from each layer to the next is drawn. */
const MAX_EDGES_PER_NODE = 4;

export function layoutOf(plan: PlanStructure): GraphLayout {
  const depths = depthsOf(plan);
  const inOrder = plan.steps.toSorted(
    (a, b) => Number(depths.get(a.id)) - Number(depths.get(b.id)),
  );
  const groupOf = new Map(plan.steps.map(({ id, group }) => [id, group]));
  const barrierGroups = plan.barriers.map((ids) => [...new Set(ids.map((id) => groupOf.get(id)))]);
  const levelOf = new Map<number | undefined, number>();
  const levels: GroupBox[][] = [];
  const edges: Edge[] = [];

  for (const [group, steps] of groupBy(inOrder, (step) => step.group)) {
    const awaited = new Set([
      ...[...new Set(steps.map(({ barrier }) => barrier))].flatMap(
        (barrier) => barrierGroups[barrier ?? -1] ?? [],
      ),
      ...steps.flatMap(({ after }) => after.map((id) => groupOf.get(id))),
    ]);
    // Two groups may depend on each other's steps. The group that starts first is placed first.
    const earlier = [...awaited].filter((other) => levelOf.has(other));
    const level = Math.max(0, ...earlier.map((other) => Number(levelOf.get(other)) + 1));
    levelOf.set(group, level);
    for (const other of earlier) edges.push([nodes.group(Number(other)), nodes.group(group)]);
    const stages = [...groupBy(steps, ({ id }) => depths.get(id)).values()];
    levels[level] ??= [];
    levels[level].push({
      group,
      title: titleOf(plan, group),
      stages: stages.map((stage) => stage.map(({ id }) => id)),
      edges: limitEdges(edgesWithin(stages, plan.barriers), stages, nodes.stage),
    });
  }
  return { levels, edges: limitEdges(edges, levels, nodes.level) };
}

/**
 * The length of the longest dependency chain before each step. A barrier is treated as one vertex,
 * which keeps the work linear in the size of the plan.
 */
function depthsOf({ steps, barriers }: PlanStructure): Map<string | number, number> {
  const needs = new Map<string | number, (string | number)[]>(barriers.entries());
  for (const { id, barrier, after } of steps)
    needs.set(id, barrier === null ? after : [barrier, ...after]);
  const edges = [...needs].flatMap(([to, all]) => all.map((from) => ({ from, to })));
  const followers = groupBy(edges, ({ from }) => from);
  const unmet = new Map([...needs].map(([vertex, all]) => [vertex, all.length]));
  const depths = new Map([...needs.keys()].map((vertex) => [vertex, 0]));
  const ready = [...needs.keys()].filter((vertex) => unmet.get(vertex) === 0);
  for (const vertex of ready) {
    const next = Number(depths.get(vertex)) + (typeof vertex === "string" ? 1 : 0);
    for (const { to } of followers.get(vertex) ?? []) {
      depths.set(to, Math.max(Number(depths.get(to)), next));
      unmet.set(to, Number(unmet.get(to)) - 1);
      if (unmet.get(to) === 0) ready.push(to);
    }
  }
  return depths;
}

/**
 * The arrows inside one group. Where every step of a stage would get the same arrow, the stage gets
 * a single one instead.
 */
function edgesWithin(stages: GraphStep[][], barriers: string[][]): Edge[] {
  const stageOf = new Map(stages.flatMap((stage, index) => stage.map(({ id }) => [id, index])));
  const nodesFor = (ids: string[]) =>
    [...groupBy(ids, (id) => stageOf.get(id))].flatMap(([stage, some]) => {
      if (stage === undefined) return [];
      return some.length > 1 && some.length === stages[stage]?.length
        ? nodes.stage(stage)
        : some.map(nodes.step);
    });
  const join = (from: string[], to: string[]) =>
    nodesFor(from).flatMap((source) => nodesFor(to).map((target): Edge => [source, target]));
  const steps = stages.flat();
  return [
    ...[...groupBy(steps, ({ barrier }) => barrier)].flatMap(([barrier, waiters]) =>
      join(
        barriers[barrier ?? -1] ?? [],
        waiters.map(({ id }) => id),
      ),
    ),
    ...steps.flatMap(({ id, after }) => join(after, [id])),
  ];
}

function limitEdges(edges: Edge[], layers: unknown[][], name: (index: number) => string): Edge[] {
  if (edges.length <= MAX_EDGES_PER_NODE * layers.flat().length) return edges;
  return layers.slice(1).map((_, index) => [name(index), name(index + 1)]);
}

function titleOf(plan: PlanStructure, index: number): string {
  const { title = "", parent = null } = plan.groups[index] ?? {};
  const above = plan.groups[parent ?? -1];
  // A top-level group with subgroups is usually the plan's own title, so it is not repeated.
  return (above?.title && above.parent !== null ? `${above.title} / ${title}` : title) || "Steps";
}
