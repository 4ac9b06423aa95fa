import type { Document } from "./markdown/document.ts";
import type { Plan, Step } from "./plan.ts";
import type { Problems } from "./problems.ts";

/** An id as the plan spells it. */
interface Mention {
  id: string;
  line: number;
}

/** A step before ids are given out and dependencies resolved. */
export interface DraftStep extends Omit<Step, "id" | "after"> {
  ownId: Mention | null;
  after: Mention[];
}

export interface DraftPlan extends Pick<Plan, "groups" | "checks"> {
  steps: DraftStep[];
  /** Sets of indexes into `steps`. */
  barriers: number[][];
}

/** One way to write a plan. It says which parts of a file are steps, and how the layout orders them. */
export interface Dialect {
  name: string;
  /** What a step looks like, for a file that has none. */
  expectedForm: string;
  read(document: Document, problems: Problems): DraftPlan;
}
