// What `proctor init` writes.

export const SAMPLE_PLAN_FILE = "plan.md";

/** Examples use dotted keys, not [tables], so that each line works on its own. */
export function sampleConfig(
  agent: string,
  check: string,
  { isGreen, hasHooks }: { isGreen: boolean; hasHooks: boolean },
): string {
  return `# Settings for proctor. To use one, remove its "#". Flags of the same name win.
# This file holds commands that proctor runs as you: trust it like a Makefile.

# A step that no check or test proves goes back to its agent, and in the end waits for you.
require-proof = true

# No agent starts while the project's tests fail.
${isGreen ? "" : "# "}require-green = true

# The agent writes each commit's message, in this repository's style. Also takes {title} and {id}.
commit-message = "{message}"

# Run the repository's pre-commit and commit-msg hooks on each step.
${hasHooks ? "" : "# "}hooks = true

# Who does the work. The default is the first of claude, codex, opencode and gemini on PATH.
# agent = ${JSON.stringify(agent)}
# agents.claude.model = "sonnet"
# agents.mine.command = "./scripts/my-agent.sh"

# Every landing must pass these. The default is the project's own test command.
# check = [${JSON.stringify(check)}]

# Slow suites, which only the final tip must pass.
# final-check = ["make e2e"]

# Refuse a plan in which a step has no check of its own.
# strict = true

# Prepares each worktree. The default is to install from the lockfile.
# setup = "make deps"

# Ignored files that agents and checks need, copied from your checkout.
# copy = [".env"]

# Agents at once, and tries for each step.
# jobs = 4
# attempts = 3

# Time limits for one attempt and for one check.
# timeout = "30m"
# check-timeout = "10m"
`;
}

export const SAMPLE_PLAN = `# A first plan

<!--
Each list item is a step, and each heading waits for the one before it.
Bullets run side by side. Numbered steps run in order.
Paragraphs are given to the agents. Comments like this one are not.
A step lands only when its checks pass: \`accept: COMMAND\` or \`accept-file: PATH\`.
-->

Write a short guide for someone who is new to this repository. Change no code.

## Describe the project

- Explain the layout of the code in docs/guide/layout.md \`step-id: layout\` \`accept-file: docs/guide/layout.md\`
- Explain how to run the tests in docs/guide/testing.md \`step-id: testing\` \`accept-file: docs/guide/testing.md\`

## Tie it together

1. Link to both pages from docs/guide/README.md \`step-id: index\`
   \`accept: grep -q layout.md docs/guide/README.md && grep -q testing.md docs/guide/README.md\`
`;
