// Follow-up steps belong to a run but are not in its plan file. A fact adds them, and `state.plan`
// then holds them after the file's steps, so that all other code treats them like any step.
import { UserError } from "../errors.ts";
import { enclosingGroups, type Plan, type Step } from "../plan/plan.ts";
import { clip, count, oneLine } from "../text/clip.ts";
import { digest } from "../text/hash.ts";
import { printable } from "../text/printable.ts";
import type { Secrets } from "../text/secrets.ts";
import type { Fact, FollowUp } from "./facts.ts";
import type { RunState } from "./state.ts";

const MAX_FOLLOW_UPS = 1000;
const MAX_TITLE = 200;
export const MAX_FOLLOW_UP_TEXT = 30_000;

export type FollowUpRequest = Omit<FollowUp, "id">;

/**
 * The facts that add a step for each request whose source has none yet. Call it within a write: the
 * supervisor's `lease.write`, or an action's `journal.write`, whether or not a supervisor is up.
 */
export function addFollowUps(
  state: RunState,
  requests: FollowUpRequest[],
  secrets: Secrets,
): Fact[] {
  const sources = new Set(state.followUps.map(({ source }) => source));
  const fresh = requests.filter(({ source }) => !sources.has(source) && sources.add(source));
  if (fresh.length === 0) return [];
  if (sources.size > MAX_FOLLOW_UPS) {
    throw new UserError(
      `A run can have at most ${count(MAX_FOLLOW_UPS, "follow-up step")}; merge this one, and put the rest in a new plan.`,
    );
  }
  // A step that has left the plan keeps its record, so its id is not free either.
  const ids = [...state.records.keys(), ...state.plan.steps.map(({ id }) => id)];
  const taken = new Set(ids.map((id) => id.toLowerCase()));
  const steps = fresh.map((request): FollowUp => {
    let number = 1;
    while (taken.has(`${request.origin}-${number}`)) number++;
    const id = `${request.origin}-${number}`;
    taken.add(id);
    const title = oneLine(printable(secrets.mask(request.title)), MAX_TITLE) || id;
    return { ...request, id, title, text: clip(secrets.mask(request.text), MAX_FOLLOW_UP_TEXT) };
  });
  return [{ type: "run.extended", steps }];
}

/** The file's plan, and after all of its steps the follow-ups, which may run side by side. */
export function withFollowUps(plan: Plan, followUps: FollowUp[]): Plan {
  if (followUps.length === 0) return plan;
  const steps = followUps.map(
    ({ id, title, text, origin, source, checks = [], atOnce }): Step => ({
      ...{ id, title, text, origin, checks },
      fingerprint: digest(source),
      line: 0,
      group: plan.groups.length,
      done: false,
      needsApproval: false,
      barrier: atOnce ? null : plan.barriers.length,
      after: [],
      agent: null,
      providers: [],
      differentFrom: [],
      edits: [],
    }),
  );
  return {
    ...plan,
    steps: [...plan.steps, ...steps],
    groups: [...plan.groups, { title: "Follow-ups", parent: groupAroundAll(plan), narrative: "" }],
    barriers: [...plan.barriers, lastSteps(plan)],
  };
}

/** Throws if a step of the plan file has taken the id of one of the run's follow-ups. */
export function requireFreeIds({ followUps, planPath }: RunState, plan: Plan): void {
  const ids = new Set(followUps.map(({ id }) => id));
  const step = plan.steps.find(({ id }) => ids.has(id.toLowerCase()));
  if (!step) return;
  throw new UserError(
    `${planPath}:${step.line}: the id ${step.id} belongs to a follow-up step of this run; give this step another with \`step-id:\`.`,
  );
}

/** The steps that no other waits for. To wait for these is to wait for the whole plan. */
function lastSteps({ steps, barriers }: Plan): string[] {
  const used = new Set(steps.map(({ barrier }) => barrier));
  const awaited = new Set([
    ...barriers.filter((_, index) => used.has(index)).flat(),
    ...steps.flatMap(({ after }) => after),
  ]);
  return steps.map(({ id }) => id).filter((id) => !awaited.has(id));
}

/** The innermost group that holds every step. Its background applies to follow-ups too. */
function groupAroundAll(plan: Plan): number | null {
  const [first, last] = [plan.steps[0], plan.steps.at(-1)];
  if (!first || !last) return null;
  const aroundLast = enclosingGroups(plan, last);
  const group = enclosingGroups(plan, first).findLast((one) => aroundLast.includes(one));
  return group ? plan.groups.indexOf(group) : null;
}
