import type { Value } from "./data/value.ts";
import type { DialectName } from "./dialects/names.ts";
import type { Block } from "./markdown/commonmark.ts";
import type { Outline } from "./markdown/outline.ts";
import type { Plan, Step } from "./plan.ts";
import type { Problems } from "./problems.ts";
import type { Edit, Source } from "./source.ts";

/** An id as the plan spells it. */
export interface Mention {
  id: string;
  line: number;
  /** The dialect's own word for it, such as `dependsOn`. A directive has none. */
  key?: string;
}

/** A step before ids are given out and dependencies resolved. */
export interface DraftStep extends Omit<Step, "id" | "after" | "differentFrom"> {
  ownId: Mention | null;
  /** What its dialect calls it, such as `T012`. Unlike an id, it may be repeated or oddly spelt. */
  label: string | null;
  after: Mention[];
  differentFrom: Mention[];
  /** The changes to the file that would mark it done. */
  tick(source: Source): Edit[];
}

export interface DraftPlan extends Pick<Plan, "groups" | "checks"> {
  steps: DraftStep[];
  /** Sets of indexes into `steps`. */
  barriers: number[][];
}

/** One way to write a plan. It says which parts of a parsed file are steps, and how they are ordered. */
export interface Dialect<Parsed> {
  name: DialectName;
  /** What a step looks like, for a file that has none. */
  expectedForm: string;
  recognises(parsed: Parsed): boolean;
  /** Where each step starts: enough to count them, and to tell whether two readings differ. */
  stepsIn(parsed: Parsed): { line: number }[];
  read(parsed: Parsed, problems: Problems): DraftPlan;
}

export interface MarkdownDialect extends Dialect<Outline> {
  stepsIn(outline: Outline): Block[];
}

export interface DataDialect extends Dialect<Value> {
  format: "JSON" | "YAML";
}

/** A step about which nothing more has been said. */
export function plainStep(
  basics: Pick<DraftStep, "title" | "text" | "line" | "group" | "done" | "tick">,
): DraftStep {
  return {
    fingerprint: "",
    needsApproval: false,
    barrier: null,
    ownId: null,
    label: null,
    after: [],
    checks: [],
    agent: null,
    providers: [],
    differentFrom: [],
    edits: [],
    ...basics,
  };
}
