// The prompt that asks an agent to write a plan, for `proctor draft`.
import type { Step } from "../plan/plan.ts";
import { fenced } from "../text/markdown.ts";

/** The draft goes in the agent's worktree, the one place that every CLI's sandbox can write to. */
export const DRAFT_FILE = "PROCTOR_DRAFT.md";

export interface DraftRequest {
  goal: string;
  /** An existing plan, with the steps that proctor read in it, if it could. */
  source: { name: string; text: string; steps: Step[] } | null;
  /** The commands that every landing will have to pass anyway. */
  planChecks: string[];
}

/** Builds the prompt. On a retry, `errors` lists what was wrong with the previous draft. */
export function draftPrompt(
  { goal, source, planChecks }: DraftRequest,
  errors: string | null,
  howToReport: string,
): string {
  const steps = source?.steps
    .map(
      ({ title, done, calledOff }) =>
        `- ${done ? "(done) " : calledOff ? "(called off, so leave it out) " : ""}${title}`,
    )
    .join("\n");
  return [
    `Study the repository in the current folder, and write a plan for coding agents to the file ${DRAFT_FILE} there. ` +
      "Do not carry the plan out: nothing else that you change is kept.",
    goal && `# The goal\n\n${goal}`,
    source &&
      `# The plan to convert: ${source.name}\n\nKeep its steps, their order, their details and which are done. ` +
        `Give each one a check. Leave out its own task numbers and "Task N" headings.\n\n${fenced(source.text)}`,
    steps && `Its steps are:\n\n${steps}`,
    FORMAT,
    planChecks.length > 0 &&
      `Every step must also pass this, so it need not be repeated:\n\n${fenced(planChecks.join("\n"))}`,
    errors &&
      `# Your last draft was not valid\n\nMend ${DRAFT_FILE}. The validator said:\n\n${fenced(errors)}`,
    `# If you cannot\n\nReport the JSON object {"question": "…"} if the goal is too unclear to plan, or {"blocked": "why"}. ${howToReport}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

const FORMAT = `# The format

${fenced(
  `# Export to CSV

Background for every step's agent goes in paragraphs like this one.

## Build

- Write rows with quoting, in src/csv.js \`accept: node -e "process.exit(require('./src/csv').row(['a,b']) === '\\"a,b\\"' ? 0 : 1)"\`
  - Details go in nested items.
- Describe the export in the manual \`accept: grep -qi csv docs/usage.md\`

## Connect

1. [x] A step that is already done
2. Add the --csv flag \`accept: node cli.js --csv examples/data.json | grep -q '^name,'\``,
  "md",
)}

- Headings run one after another. Under a heading with no subheadings, every top-level list item is a step, so keep notes in paragraphs.
- Numbered steps run in order. Bulleted steps run at the same time, in separate worktrees, so they should touch different files and not need each other.
- Each step is done by an agent that knows only the step and the paragraphs above it. Make it one commit's worth, and name the files and behaviour that you found.
- Every step needs a check, in a code span of its own: \`accept: COMMAND\` must exit 0 when run with sh at the top of a clean checkout, and \`accept-file: PATH\` must exist.
- A good check fails today, passes once the step is really done, and goes on passing after later steps. Otherwise write \`accept-once: COMMAND\`. Test behaviour with the project's own tools, need no network or person, and change nothing outside the checkout.
- A step that no test or check could show to be done, such as a refactoring or a rewording, says \`step-proof: none\`. Its check may pass already. Every other step that changes code asks for tests of that code.
- A step that must change or delete existing tests says so with \`step-edits: GLOB\`. Put [approval] in one that a person should allow first.`;
