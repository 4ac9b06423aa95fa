// Works out what each issue waits for, and which issues cannot join the plan because of that.
import { type Dependency, type Forge, type Issue, sameName } from "../../forge/forge.ts";
import { few } from "../../text/clip.ts";
import { statedDependencies } from "./references.ts";

export interface Blockers {
  /** The numbers of the open issues in this repository that must be done first. */
  open: number[];
  /** The open blockers that the forge records in other repositories, as `owner/name#1`. */
  elsewhere: string[];
  /** The blockers that only the text names, and whose state is unknown. */
  unknown: string[];
}

/** Returns a function that reads an issue's blockers. `listed` are issues known to be open. */
export function blockerReader(forge: Forge, listed: Issue[]) {
  const isOpen = new Map<number, boolean | null>(listed.map(({ number }) => [number, true]));
  const isHere = (name: string | null) => name === null || sameName(name, forge.repository.name);
  const nameOf = ({ repository, number }: { repository: string | null; number: number }) =>
    `${isHere(repository) ? "" : repository}#${number}`;

  return async (issue: Issue): Promise<Blockers> => {
    const found = new Map<string, Omit<Dependency, "isOpen"> & { isOpen: boolean | null }>();
    for (const recorded of await forge.dependencies(issue.number))
      found.set(nameOf(recorded), recorded);
    for (const stated of statedDependencies(issue.body)) {
      if (found.has(nameOf(stated))) continue;
      const { number } = stated;
      const repository = stated.repository ?? forge.repository.name;
      if (isHere(repository) && !isOpen.has(number)) isOpen.set(number, await forge.isOpen(number));
      const state = isHere(repository) ? (isOpen.get(number) ?? null) : null;
      found.set(nameOf(stated), { repository, number, isOpen: state });
    }
    const all = [...found.values()];
    const open = all.filter((each) => each.isOpen);
    return {
      open: open.filter((each) => isHere(each.repository)).map(({ number }) => number),
      elsewhere: open.filter((each) => !isHere(each.repository)).map(nameOf),
      unknown: all.filter((each) => each.isOpen === null).map(nameOf),
    };
  };
}

/**
 * The candidates that cannot join the plan, each with the reason. A candidate can join once all of
 * its open blockers are `planned` or can join too.
 */
export function heldBack(
  candidates: Map<number, Blockers>,
  planned: Set<number>,
): Map<number, string> {
  const waiting = new Map<number, Set<number>>();
  const dependents = new Map<number, number[]>();
  for (const [number, { open }] of candidates) {
    waiting.set(number, new Set(open.filter((blocker) => !planned.has(blocker))));
    for (const blocker of open)
      if (!dependents.get(blocker)?.push(number)) dependents.set(blocker, [number]);
  }
  const isReady = (number: number) =>
    waiting.get(number)?.size === 0 && candidates.get(number)?.elsewhere.length === 0;
  const ready = [...candidates.keys()].filter(isReady);
  for (const number of ready) {
    waiting.delete(number);
    for (const dependent of dependents.get(number) ?? [])
      if (waiting.get(dependent)?.delete(number) && isReady(dependent)) ready.push(dependent);
  }

  function reasonFor(number: number, blockers: number[]): string {
    const { elsewhere = [] } = candidates.get(number) ?? {};
    if (elsewhere.length > 0)
      return `it depends on ${few(elsewhere).join(", ")}, in another repository. Import again once that is closed.`;
    const outside = blockers.find((blocker) => !candidates.has(blocker));
    if (outside)
      return `it depends on #${outside}, which is open and not in the plan. Import or close that one, or remove the dependency.`;
    const cycle = cycleThrough(number, waiting);
    return cycle
      ? `it is in a cycle of issues that depend on each other: ${few(
          cycle.map((each) => `#${each}`),
          10,
        ).join(" → ")}. Remove one of those dependencies.`
      : `it depends on #${blockers[0]}, which is left out too.`;
  }
  return new Map([...waiting].map(([number, left]) => [number, reasonFor(number, [...left])]));
}

/** The shortest path from `start` back to itself, or null if there is none. */
function cycleThrough(start: number, waiting: Map<number, Set<number>>): number[] | null {
  const reachedFrom = new Map<number, number | null>([[start, null]]);
  for (const number of reachedFrom.keys()) {
    for (const blocker of waiting.get(number) ?? []) {
      if (!reachedFrom.has(blocker)) reachedFrom.set(blocker, number);
      if (blocker !== start) continue;
      const path = [start];
      for (let at: number | null = number; at; at = reachedFrom.get(at) ?? null) path.push(at);
      return path.reverse();
    }
  }
  return null;
}
