/**
 * The values of `--dialect`. They are kept apart from the dialects, so that the command line can
 * list them without loading any.
 */
export const DIALECT_NAMES = [
  "native",
  "spec-kit",
  "kiro",
  "openspec",
  "superpowers",
  "ralphex",
  "ralph-checklist",
  "radioactive-ralph",
  "claude-plan",
  "prd-json",
  "taskmaster",
  "ralphy-yaml",
  "cursor",
  "gsd",
  "prd",
  "backlog",
  "beads",
  "sections",
  "lists",
] as const;

export type DialectName = (typeof DIALECT_NAMES)[number];
