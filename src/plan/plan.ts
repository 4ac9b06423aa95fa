// A plan as proctor runs and stores it, whichever dialect it was written in.

import { sha256 } from "../text/hash.ts";
import type { DialectName } from "./dialects/names.ts";

/** A command that must pass, or a file that must exist, for a step to count as done. */
export type Check =
  | {
      kind: "command";
      command: string;
      /** Run only when this step lands, and not again for later steps. */
      once?: true;
      /**
       * The check runs with the files of the `hidden` setting in place. Agents are shown neither
       * its command nor its output.
       */
      hidden?: true;
    }
  | { kind: "file"; path: string };

export interface Step {
  id: string;
  /** The step's title: one line, without directives or `[approval]`. */
  title: string;
  /** The step as it was written, with everything nested in it, but without `accept-hidden:`. */
  text: string;
  /** A hash of the step's text and checks. Ticking, moving or reformatting the step keeps it. */
  fingerprint: string;
  line: number;
  /** Index into `Plan.groups`. */
  group: number;
  done: boolean;
  /** Why no agent gets this step although it is not done, such as "its title is struck out". */
  calledOff?: string;
  /** The step's acceptance criteria, which its reviewer goes through. They are also in `text`. */
  criteria?: string[];
  needsApproval: boolean;
  /** Index into `Plan.barriers`: the steps that the plan's layout puts before this one. */
  barrier: number | null;
  /** The ids of other steps that this step waits for, besides those in its barrier. */
  after: string[];
  checks: Check[];
  agent: string | null;
  /** The agents that may do this step. Empty means any. */
  providers: string[];
  /** The ids of steps that must be done by a different agent than this one. */
  differentFrom: string[];
  /** Globs of the guarded files that this step may change. */
  edits: string[];
  /** `step-proof: none` excuses the step from `--require-proof`. */
  needsNoProof?: true;
  /** The issues that the step was written from, and which its work closes. */
  issues?: number[];
  /** Set on a follow-up step, which is not in the plan's file: what kind of thing asked for it. */
  origin?: string;
}

interface Group {
  title: string;
  /** Index into `Plan.groups`. */
  parent: number | null;
  /** Background text, given to the agents of this group and of its subgroups. */
  narrative: string;
}

/** A parsed plan. It holds only plain data, because it is stored as JSON. */
export interface Plan {
  dialect: string;
  /** The steps, in file order. */
  steps: Step[];
  groups: Group[];
  /**
   * Sets of step ids that later steps wait for. Steps share a set, so that making M steps wait for
   * N others takes M + N entries and not M × N.
   */
  barriers: string[][];
  /** Commands that must pass before any step lands. */
  checks: string[];
  warnings: string[];
  /** Set if the reading is in doubt: the dialects that give other steps. There may be none. */
  otherReadings?: DialectName[];
}

export function isToRun({ done, calledOff }: Pick<Step, "done" | "calledOff">): boolean {
  return !done && calledOff === undefined;
}

/** The ids of the steps that `step` waits for directly. */
export function dependenciesOf(plan: Plan, step: Step): string[] {
  const barrier = step.barrier === null ? [] : (plan.barriers[step.barrier] ?? []);
  return step.after.length === 0 ? barrier : [...new Set([...barrier, ...step.after])];
}

/** The groups that `step` lies in, outermost first. Its agent is given their narratives. */
export function enclosingGroups({ groups }: Pick<Plan, "groups">, step: Step): Group[] {
  const around: Group[] = [];
  for (let group = groups[step.group]; group; group = groups[group.parent ?? -1])
    around.unshift(group);
  return around;
}

export function isHidden(check: Check): boolean {
  return check.kind === "command" && check.hidden === true;
}

/** A check as text that anyone may see. A hidden check is named by a hash of its command. */
export function describeCheck(check: Check): string {
  if (check.kind === "file") return `file exists: ${check.path}`;
  return check.hidden ? `hidden check ${sha256(check.command).slice(0, 8)}` : check.command;
}

/** Whether only tests that its agent writes could prove a step, and the plan asks for proof. */
export function needsTests(step: Step): boolean {
  return step.checks.length === 0 && isToRun(step) && !step.needsNoProof;
}
