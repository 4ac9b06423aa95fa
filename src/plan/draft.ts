// The form that every dialect reads a plan into, before ids and dependencies are resolved.
import type { DataValue } from "./data/value.ts";
import type { DialectName } from "./dialects/names.ts";
import type { MarkdownBlock } from "./markdown/commonmark.ts";
import type { DocumentOutline } from "./markdown/outline.ts";
import type { Plan, Step } from "./plan.ts";
import type { Problems } from "./problems.ts";
import type { Edit, SourceText } from "./source.ts";

/** A step's id as it is written in the plan, with its line for error messages. */
export interface IdReference {
  id: string;
  line: number;
  /** The dialect's field that holds the id, such as `dependsOn`. Unset for a directive. */
  fieldName?: string;
}

/** A step before ids are given out and dependencies resolved. */
export interface DraftStep extends Omit<Step, "id" | "after" | "differentFrom"> {
  ownId: IdReference | null;
  /**
   * The dialect's name for the step, such as `T012`. Unlike an id, it need not be unique or valid.
   */
  label: string | null;
  after: IdReference[];
  differentFrom: IdReference[];
  /** Returns the edits to the plan file that would mark this step done. */
  tick(source: SourceText): Edit[];
}

export interface DraftPlan extends Pick<Plan, "groups" | "checks"> {
  steps: DraftStep[];
  /** Like `Plan.barriers`, but with indexes into `steps`, since ids are not assigned yet. */
  barriers: number[][];
}

/** A plan format. It says which parts of a parsed file are steps, and how they are ordered. */
export interface PlanDialect<Parsed> {
  name: DialectName;
  /** How to write a step in this dialect, for the error about a plan with no steps. */
  expectedForm: string;
  recognises(parsed: Parsed): boolean;
  /** Where each step starts: enough to count steps, and to compare two dialects' results. */
  stepsIn(parsed: Parsed): { line: number }[];
  read(parsed: Parsed, problems: Problems): DraftPlan;
}

export interface MarkdownDialect extends PlanDialect<DocumentOutline> {
  stepsIn(outline: DocumentOutline): MarkdownBlock[];
}

/** A dialect that is neither plain Markdown nor one JSON or YAML value, and so parses for itself. */
export type TextDialect = Omit<PlanDialect<string>, "stepsIn">;

export interface DataDialect extends PlanDialect<DataValue> {
  format: "JSON" | "YAML";
}

/** A draft step with defaults for everything but `basics`. */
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
