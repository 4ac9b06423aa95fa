import type { Plan, Step } from "./plan.ts";

type Graph = Pick<Plan, "steps" | "barriers">;

/** A step or a barrier. Barriers are vertices too, so that the edges number no more than the plan's words. */
interface Vertex {
  step: Step | null;
  waitsFor: Vertex[];
  state: "new" | "open" | "closed";
  /** How many of `waitsFor` have been visited. */
  visited: number;
  /** The steps still to run on the longest path that ends here. */
  depth: number;
}

/** Finding one costs its length, so there must be an end to it. */
const MOST_CYCLES = 20;

/** Circles of steps, in which each waits for the next and the last for the first. */
export function cyclesOf(graph: Graph): Step[][] {
  return traverse(graph).cycles;
}

/** The steps that are still to run, each in the first stage after all that it waits for. */
export function stagesOf(graph: Graph): Step[][] {
  const stages: Step[][] = [];
  for (const { step, depth } of traverse(graph).vertices) {
    if (!step || step.done) continue;
    const stage = stages[depth - 1] ?? [];
    stage.push(step);
    stages[depth - 1] = stage;
  }
  return stages;
}

/** Depth first, on a stack of its own: a chain may be as long as the plan. */
function traverse(graph: Graph): { vertices: Vertex[]; cycles: Step[][] } {
  const vertices = verticesOf(graph);
  const cycles: Step[][] = [];
  for (const root of vertices) {
    const path = root.state === "new" ? [root] : [];
    for (let vertex = path.at(-1); vertex; vertex = path.at(-1)) {
      vertex.state = "open";
      const next = vertex.waitsFor[vertex.visited++];
      if (!next) {
        const before = vertex.waitsFor.reduce((deepest, { depth }) => Math.max(deepest, depth), 0);
        vertex.depth = vertex.step && !vertex.step.done ? before + 1 : before;
        vertex.state = "closed";
        path.pop();
      } else if (next.state === "new") {
        path.push(next);
      } else if (next.state === "open" && cycles.length < MOST_CYCLES) {
        cycles.push(path.slice(path.lastIndexOf(next)).flatMap(({ step }) => step ?? []));
      }
    }
  }
  return { vertices, cycles };
}

function verticesOf({ steps, barriers }: Graph): Vertex[] {
  const vertex = (step: Step | null, waitsFor: Vertex[]): Vertex => ({
    step,
    waitsFor,
    state: "new",
    visited: 0,
    depth: 0,
  });
  const vertices = steps.map((step) => vertex(step, []));
  const byId = new Map(vertices.map((each) => [each.step?.id, each]));
  const named = (ids: string[]) => ids.flatMap((id) => byId.get(id) ?? []);
  const gates = barriers.map((ids) => vertex(null, named(ids)));
  for (const each of vertices) {
    const gate = gates[each.step?.barrier ?? -1];
    each.waitsFor = named(each.step?.after ?? []).concat(gate ?? []);
  }
  return vertices;
}
