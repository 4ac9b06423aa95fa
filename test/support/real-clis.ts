// The pinned copies of the agent CLIs, set up to talk to a mock model and to nothing else.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";
import { MockModel } from "./mock-model.ts";
import { test as projectTest } from "./project.ts";

const PACKAGE = fileURLToPath(new URL("../agent-clis", import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;
const KEY = "not-a-real-key";

// Install scripts are not run, so claude and opencode are taken from their platform packages.
const CLIS = {
  claude: {
    program: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
    model: "claude-sonnet-4-5",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
  },
  codex: {
    program: ".bin/codex",
    model: "scripted",
    env: () => ({ SCRIPTED_KEY: KEY }),
    files: (url) => ({
      ".codex/config.toml": [
        'model_provider = "scripted"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features = { plugins = false, apps = false }",
        `model_providers.scripted = { name = "Scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY" }`,
      ].join("\n"),
    }),
  },
  opencode: {
    program: `opencode-${PLATFORM}/bin/opencode`,
    model: "anthropic/claude-sonnet-4-5",
    env: (url) => ({
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        enabled_providers: ["anthropic"],
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: KEY } } },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      npm_config_offline: "true", // OpenCode tries to install a library when it first starts.
    }),
  },
  gemini: {
    program: ".bin/gemini",
    model: "gemini-2.5-pro",
    env: (url) => ({
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: KEY,
      GEMINI_CLI_NO_RELAUNCH: "1",
      NODE_OPTIONS: "--max-semi-space-size=64", // Starts faster, with less garbage collection.
    }),
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      }),
    }),
  },
};

export const REAL_CLIS = Object.keys(CLIS);

let installing;

/**
 * Installs the agent CLIs and the mock model on first use. If the install fails, the test is
 * skipped, except in CI, where it fails.
 */
async function needRealClis(skip) {
  installing ??= promisify(execFile)(process.execPath, [path.join(PACKAGE, "install.mjs")]);
  try {
    await installing;
  } catch (error) {
    if (process.env.CI) throw error;
    skip(`the agent CLIs could not be installed: ${error.message}`);
  }
}

/**
 * A test that can ask for its own `project` and mock `model`. The test fails if an agent CLI tries
 * to reach any address but the mock's.
 */
export const test = projectTest.extend({
  model: async ({ task, skip }, use) => {
    if (!task.tags.includes("slow"))
      throw new Error('Tag this test "slow", so that `npm test` does not download the agents.');
    await needRealClis(skip);
    const model = await MockModel.start();
    await use(model);
    await model.stop();
    expect(model.blockedUrls).toEqual([]);
  },
});

/**
 * Configures the agent CLI `name` to use the mock `model`, with its files in the folder `home`.
 * Returns its `[agents.NAME]` settings, and the variables to add to a cleared environment.
 */
export function setUpCli(name, model, home) {
  const cli = CLIS[name];
  for (const [file, content] of Object.entries(cli.files?.(model.url) ?? {})) {
    fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
    fs.writeFileSync(path.join(home, file), content);
  }
  const tmp = path.join(home, "tmp");
  fs.mkdirSync(tmp, { recursive: true });
  const proxy = { HTTP_PROXY: model.proxyUrl, HTTPS_PROXY: model.proxyUrl, NO_PROXY: "127.0.0.1" };
  return {
    settings: { path: path.join(PACKAGE, "node_modules", cli.program), model: cli.model },
    env: { HOME: home, TMPDIR: tmp, SHELL: "/bin/bash", ...proxy, ...cli.env(model.url) },
  };
}
