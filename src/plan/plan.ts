/** What proctor itself does to see that a step is done. */
export type Check =
  | {
      kind: "command";
      command: string;
      /** Asked when the step lands, and never again. */
      once?: true;
    }
  | { kind: "file"; path: string };

export interface Step {
  id: string;
  /** One line, without directives or marks. */
  title: string;
  /** The step as it was written, with everything nested in it. */
  text: string;
  /** Changes when the step's words or checks do, and not when it is ticked, moved or saved another way. */
  fingerprint: string;
  line: number;
  /** Index into `Plan.groups`. */
  group: number;
  done: boolean;
  needsApproval: boolean;
  /** Index into `Plan.barriers`: the steps that the plan's layout puts before this one. */
  barrier: number | null;
  /** Further steps that it waits for, by id. */
  after: string[];
  checks: Check[];
  agent: string | null;
  /** The agents that may do it. Empty means any. */
  providers: string[];
  /** Ids of the steps whose agent it must not share. */
  differentFrom: string[];
  /** Globs of the guarded files that it may change. */
  edits: string[];
}

interface Group {
  title: string;
  /** Index into `Plan.groups`. */
  parent: number | null;
  /** Given to the agents of this group and of its subgroups. */
  narrative: string;
}

/** Plain data: it is stored as JSON. */
export interface Plan {
  dialect: string;
  /** In file order. */
  steps: Step[];
  groups: Group[];
  /** Sets of step ids, shared by the steps that wait for them, so that two wide groups do not cost their product. */
  barriers: string[][];
  /** Commands that the plan asks of every landing. */
  checks: string[];
  warnings: string[];
}

/** The ids of the steps that `step` waits for directly. */
export function dependenciesOf(plan: Plan, step: Step): string[] {
  const barrier = step.barrier === null ? [] : (plan.barriers[step.barrier] ?? []);
  return step.after.length === 0 ? barrier : [...new Set([...barrier, ...step.after])];
}

/** The groups that `step` lies in, outermost first. Its agent is given their narratives. */
export function enclosingGroups({ groups }: Plan, step: Step): Group[] {
  const around: Group[] = [];
  for (let group = groups[step.group]; group; group = groups[group.parent ?? -1])
    around.unshift(group);
  return around;
}

/** One spelling for a check, fit both to show and to compare. */
export function describeCheck(check: Check): string {
  return check.kind === "command" ? check.command : `file exists: ${check.path}`;
}
