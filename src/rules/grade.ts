import type { Grade } from "./verification.ts";

interface Evidence {
  own: {
    failedBefore: boolean;
    /** It passes without the step's own edits to tests, and is not a test that the step wrote. */
    independent: boolean;
  }[];
  /** Whether any plan-wide check passed on the commit. */
  suitePassed: boolean;
  /** Whether an earlier landing of the same wording was graded `checked`. */
  provedBefore: boolean;
}

/** How much `completed` is worth. */
export function gradeOf({ own, suitePassed, provedBefore }: Evidence): Grade {
  if (own.some(({ failedBefore, independent }) => independent && (failedBefore || provedBefore)))
    return "checked";
  if (own.some(({ independent }) => !independent)) return "judgment";
  return own.length > 0 || suitePassed ? "suite" : "judgment";
}
