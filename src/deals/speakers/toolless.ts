// How each coding agent is started with no tools, no MCP servers and our system prompt.
import path from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import * as z from "zod";
import type { Adapter } from "../../agents/cli/adapter.ts";
import { claude } from "../../agents/cli/claude.ts";
import { codex } from "../../agents/cli/codex.ts";
import { gemini } from "../../agents/cli/gemini.ts";
import { opencode } from "../../agents/cli/opencode.ts";

/**
 * Gives the arguments, environment and extra files for one call of an agent. `systemFile` is in a
 * temporary folder, where the extra files go too.
 */
type CallSetup = (systemFile: string) => {
  args: string[];
  env?: NodeJS.ProcessEnv;
  files?: Record<string, string>;
};

/** Runs one of the CLI's own commands, which calls no model, and parses the JSON that it prints. */
export type QueryCli = (...args: string[]) => Promise<unknown>;

interface ToollessCli {
  adapter: Adapter;
  /** Called once in each run, to find out from the installed CLI what has to be turned off. */
  prepare(query: QueryCli, env: NodeJS.ProcessEnv): CallSetup | Promise<CallSetup>;
}

export const TOOLLESS = new Map<string, ToollessCli>([
  ["claude", { adapter: claude, prepare: () => setUpClaude }],
  ["codex", { adapter: codex, prepare: prepareCodex }],
  ["opencode", { adapter: opencode, prepare: prepareOpencode }],
  ["gemini", { adapter: gemini, prepare: () => setUpGemini }],
]);

function setUpClaude(systemFile: string) {
  return {
    args: [
      ...[
        "--print",
        "--output-format",
        "stream-json",
        "--verbose",
        "--system-prompt-file",
        systemFile,
      ],
      ...["--tools", "", "--strict-mcp-config", "--safe-mode", "--disable-slash-commands"],
      ...["--no-chrome", "--no-session-persistence"],
    ],
  };
}

const CODEX_FEATURES = [
  ...[
    "shell_tool",
    "unified_exec",
    "code_mode",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
  ],
  ...[
    "multi_agent",
    "multi_agent_v2",
    "goals",
    "sleep_tool",
    "tool_suggest",
    "apps",
    "plugins",
    "hooks",
    "memories",
  ],
];
const CODEX_SETTINGS = [
  ...CODEX_FEATURES.map((feature) => `features.${feature}=false`),
  ...[
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
  ],
  ...["web_search=disabled", "approval_policy=never", "skills.include_instructions=false"],
];
/**
 * Overrides for Codex's model catalogue, which would grant these tools whatever the settings say.
 */
const NO_MODEL_TOOLS = {
  tool_mode: null,
  multi_agent_version: null,
  apply_patch_tool_type: null,
  experimental_supported_tools: [],
};

async function prepareCodex(query: QueryCli): Promise<CallSetup> {
  const servers = z
    .array(z.object({ name: z.string() }))
    .parse(await query("mcp", "list", "--json", "--disable", "plugins"));
  const { models } = z
    .object({ models: z.array(z.looseObject({})) })
    .parse(await query("debug", "models", "--bundled"));
  const catalogue = JSON.stringify({
    models: models.map((model) => ({ ...model, ...NO_MODEL_TOOLS })),
  });
  return (systemFile) => {
    const catalogueFile = path.join(path.dirname(systemFile), "models.json");
    const settings = [
      ...CODEX_SETTINGS,
      `mcp_servers={${servers.map(({ name }) => `${JSON.stringify(name)}={enabled=false}`).join(",")}}`,
      `model_catalog_json=${JSON.stringify(catalogueFile)}`,
      `model_instructions_file=${JSON.stringify(systemFile)}`,
    ];
    return {
      args: [
        ...["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"],
        ...settings.flatMap((setting) => ["--config", setting]),
      ],
      // With no exec server, Codex offers no tool that runs commands or reads files.
      env: { CODEX_EXEC_SERVER_URL: "none" },
      files: { [catalogueFile]: catalogue },
    };
  };
}

async function prepareOpencode(query: QueryCli, env: NodeJS.ProcessEnv): Promise<CallSetup> {
  const { mcp } = z
    .object({ mcp: z.looseObject({}).default({}) })
    .parse(await query("debug", "config", "--pure"));
  const given = parseJsonc(env.OPENCODE_CONFIG_CONTENT || "{}");
  const agent = "proctor-speaker";
  return (systemFile) => ({
    args: [
      ...["run", "--format", "json", "--print-logs", "--log-level", "ERROR", "--title", "proctor"],
      ...["--pure", "--agent", agent],
    ],
    env: {
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_DISABLE_CLAUDE_CODE: "1",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...given,
        share: "disabled",
        mcp: Object.fromEntries(Object.keys(mcp).map((name) => [name, { enabled: false }])),
        agent: {
          [agent]: { mode: "primary", prompt: `{file:${systemFile}}`, permission: { "*": "deny" } },
        },
      }),
    },
  });
}

function setUpGemini(systemFile: string) {
  const folder = path.dirname(systemFile);
  const policy = path.join(folder, "policy.toml");
  return {
    args: [
      ...["--output-format", "stream-json", "--skip-trust", "--extensions", "none"],
      // `--admin-policy` has higher priority, but is ignored on a machine that already has
      // administrator policies, so both flags are given.
      ...["--policy", policy, "--admin-policy", policy],
      // Allowing only a random name, which no server has, turns every MCP server off.
      ...["--allowed-mcp-server-names", path.basename(folder)],
    ],
    env: { GEMINI_SYSTEM_MD: systemFile },
    files: { [policy]: '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n' },
  };
}
