// Walks a plan's dependency graph, to find its cycles and its stages.
import { isToRun, type Plan, type Step } from "./plan.ts";

type Graph = Pick<Plan, "steps" | "barriers">;

/**
 * A step or a barrier. Making barriers vertices keeps the number of edges linear in the plan's
 * size.
 */
interface Vertex {
  step: Step | null;
  waitsFor: Vertex[];
  state: "new" | "open" | "closed";
  /** How many of `waitsFor` have been visited. */
  visited: number;
  /** The number of unfinished steps on the longest dependency path that ends at this vertex. */
  depth: number;
}

/** The most cycles to report. Collecting each takes time in proportion to its length. */
const MAX_CYCLES = 20;

/**
 * The dependency cycles: lists of steps in which each waits for the next, and the last for the
 * first.
 */
export function cyclesOf(graph: Graph): Step[][] {
  return traverse(graph).cycles;
}

/** Groups the unfinished steps into stages, each step in the first stage after its dependencies. */
export function stagesOf(graph: Graph): Step[][] {
  const stages: Step[][] = [];
  for (const { step, depth } of traverse(graph).vertices) {
    if (!step || !isToRun(step)) continue;
    const stage = stages[depth - 1] ?? [];
    stage.push(step);
    stages[depth - 1] = stage;
  }
  return stages;
}

/** A depth-first search. It is not recursive, because a chain of steps could overflow the stack. */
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
        vertex.depth = vertex.step && isToRun(vertex.step) ? before + 1 : before;
        vertex.state = "closed";
        path.pop();
      } else if (next.state === "new") {
        path.push(next);
      } else if (next.state === "open" && cycles.length < MAX_CYCLES) {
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
  const barrierVertices = barriers.map((ids) => vertex(null, named(ids)));
  for (const each of vertices) {
    const barrierVertex = barrierVertices[each.step?.barrier ?? -1];
    each.waitsFor = named(each.step?.after ?? []).concat(barrierVertex ?? []);
  }
  return vertices;
}
