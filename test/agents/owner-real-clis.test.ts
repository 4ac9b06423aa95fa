// @module-tag slow
// Each real CLI behaves in a worktree as its owner set it up to behave in their checkout.
import fs from "node:fs";
import path from "node:path";
import { stringify } from "smol-toml";
import { expect } from "vitest";
import { configured } from "../limits/support.ts";
import { inOrder, ROOT, sideBySide, writes } from "../support/project.ts";
import { setUpCli, test } from "../support/real-clis.ts";

const json = JSON.stringify;
const FINISH = { run: "echo done > a.txt" };
const APPROVAL = '```proctor-report\n{"approved": true}\n```';
const LISTEN = `node -e 'net.createServer().on("error", (e) => console.log(e.code)).listen(0, "127.0.0.1", function () { console.log("listening"); this.close() })'`;
const CONNECT = `node -e 'net.connect(process.env.PROCTOR_SOCKET).on("error", (e) => console.log(e.code)).on("connect", function () { console.log("connected"); this.destroy() })'`;

/** An MCP server that leaves the note `name` when it starts. */
const server = (project, name) => ({
  command: process.execPath,
  args: [path.join(ROOT, "test/support/ping-server.cjs"), path.join(project.notes, name)],
});

function create(project, model, cli, tracked = {}, plan = inOrder(writes("a"))) {
  const { settings, env } = setUpCli(cli, model, project.env.HOME);
  const agents = { [cli]: settings };
  project.create(plan, { ...tracked, ...configured({ agents }) });
  Object.assign(project.env, env);
}

function appendAtHome(project, file, text) {
  const full = path.join(project.env.HOME, file);
  fs.appendFileSync(full, text);
  return full;
}

/** Runs the plan with a model that makes `calls` in order, and returns what it was shown. */
async function run(project, model, cli, calls, ...flags) {
  model.replies(({ prompt, results }) =>
    prompt.includes("Silence is not") ? { say: APPROVAL } : (calls[results.length] ?? { say: "." }),
  );
  const args = ["run", "plan.md", "--json", "--agent", cli, "--attempts", "1", ...flags];
  const result = await project.proctor(...args);
  const { system, prompt, results, tools } = model.turns[calls.length] ?? {};
  const warnings = result.json.warnings.join("\n");
  return { result, warnings, told: system + prompt, results, tools };
}

function expectOnlyTheWorkLanded(project, result) {
  result.exits(0);
  const changed = project.git("diff", "--name-only", "main", "proctor/plan").split("\n");
  expect(changed.filter((file) => file !== "plan.md")).toEqual(["a.txt"]);
}

const ping = (name) => ({ tool: `mcp__${name}__ping`, input: {} });
const claudeProject = (project) => ({
  ".mcp.json": json({
    mcpServers: { shared: server(project, "shared"), off: server(project, "off") },
  }),
  ".claude/settings.json": json({ permissions: { allow: ["mcp__shared__ping"] } }),
});

test("Claude Code has its owner's instructions, rules and servers, and its refusals are shown", async ({
  project,
  model,
}) => {
  create(project, model, "claude", { ...claudeProject(project), "keys.txt": "", "api/x.js": "" });
  const deny = ["Bash(touch:*)", `Read(/${project.repo}/keys.txt)`];
  project.write({
    "CLAUDE.local.md": "Use tabs.",
    "api/CLAUDE.md": "Version each route.",
    ".claude/settings.local.json": json({ permissions: { deny, allow: ["mcp__own__ping"] } }),
  });
  const mine = {
    hasTrustDialogAccepted: true,
    mcpServers: { own: server(project, "own") },
    disabledMcpjsonServers: ["off"],
  };
  const config = appendAtHome(
    project,
    ".claude.json",
    json({ projects: { [project.repo]: mine } }),
  );
  const calls = [
    ping("shared"),
    ping("own"),
    { run: "touch denied.txt" },
    { tool: "Read", input: { file_path: "keys.txt" } },
    { tool: "Write", input: { file_path: ".npmrc", content: "fund=false" } },
    { tool: "Read", input: { file_path: "api/x.js" } },
    FINISH,
  ];

  const seen = await run(project, model, "claude", calls, "--reviewer", "claude");

  expectOnlyTheWorkLanded(project, seen.result);
  expect(seen.told).toContain("Use tabs.");
  expect(seen.told + seen.results).toContain("Version each route.");
  expect(seen.results.slice(0, 4)).toEqual(
    [/pong/, /pong/, /denied/, /denied/].map((text) => expect.stringMatching(text)),
  );
  expect(project.note("off")).toBeNull();
  expect(seen.warnings).toMatch(/refused Bash\(touch denied.txt\).* change the deny or ask rule/);
  expect(seen.warnings).toMatch(/refused Write\(\.npmrc\).*bypassPermissions/);
  const review = model.turns.at(-1);
  expect(review.prompt).toContain("Silence is not");
  expect(review.system + review.prompt).toContain("Use tabs.");
  const { projects } = JSON.parse(fs.readFileSync(config, "utf8"));
  const trusted = Object.keys(projects).filter((key) => projects[key].hasTrustDialogAccepted);
  expect(trusted).toEqual([project.repo]);
});

test("Claude Code reads the instructions above the checkout", async ({ project, model }) => {
  project.repo = path.join(project.dir, "clients/repo");
  fs.mkdirSync(project.repo, { recursive: true });
  create(project, model, "claude");
  project.write({ "../CLAUDE.md": "Write British English." });

  const seen = await run(project, model, "claude", [FINISH]);

  expectOnlyTheWorkLanded(project, seen.result);
  expect(seen.told).toContain("Write British English.");
});

test("Claude Code is given no trust that its owner did not give", async ({ project, model }) => {
  create(project, model, "claude", claudeProject(project));
  const projects = { [project.dir]: { hasTrustDialogAccepted: true } };
  appendAtHome(project, ".claude.json", json({ projects }));

  const seen = await run(project, model, "claude", [ping("shared"), FINISH]);

  expect(seen.results[0]).toContain("haven't granted");
  expect(seen.warnings).toContain(`you have not trusted ${project.repo}`);
  expect(seen.warnings).toMatch(/refused mcp__shared__ping.*permissions\.allow/);
});

test("Claude Code keeps its instructions and deny rules when it leads several steps", async ({
  project,
  model,
}) => {
  create(project, model, "claude", {}, sideBySide(writes("a"), writes("b")));
  project.write({
    "CLAUDE.local.md": "Use tabs.",
    ".claude/settings.local.json": json({ permissions: { deny: ["Bash(touch:*)"] } }),
  });
  const work = `node -e 'for (const s of JSON.parse(process.env.PROCTOR_STEPS)) fs.writeFileSync(s.worktree + "/" + s.step + ".txt", "")'`;
  const calls = [{ run: "touch denied.txt" }, { run: work }];

  const seen = await run(project, model, "claude", calls, "--fanout", "native");

  seen.result.exits(0);
  expect(seen.told).toContain("Use tabs.");
  expect(seen.results[0]).toContain("denied");
  expect(seen.warnings).not.toContain("outside their worktrees");
});

const HOOK = { type: "command", command: "echo Hooks ran." };
/** What Codex records when its user trusts that hook. */
const HOOK_HASH = "sha256:bf4437fb90398ee86ead871a598ae4567334d7010fa368ed662fcc812c378f38";
const codexProject = (project) => ({
  ".codex/hooks.json": json({ hooks: { SessionStart: [{ hooks: [HOOK] }] } }),
  "AGENTS.override.md": "Use tabs.",
  ".codex/config.toml": stringify({ mcp_servers: { own: server(project, "own") } }),
  ".codex/rules/own.rules": 'prefix_rule(pattern = ["touch"], decision = "forbidden")\n',
});
const codexConfig = (project, settings) =>
  appendAtHome(project, ".codex/config.toml", `\n${stringify(settings)}`);

test("Codex has its owner's instructions, rules and servers, loopback and the run's socket", async ({
  project,
  model,
}) => {
  create(project, model, "codex");
  project.write(codexProject(project));
  const config = codexConfig(project, {
    projects: { [project.repo]: { trust_level: "trusted" } },
    hooks: {
      state: {
        [`${project.repo}/.codex/hooks.json:session_start:0:0`]: { trusted_hash: HOOK_HASH },
      },
    },
  });
  const before = fs.readFileSync(config, "utf8");
  const calls = [{ run: "touch denied.txt" }, { run: `${LISTEN}; ${CONNECT}` }, FINISH];

  const seen = await run(project, model, "codex", calls);

  expectOnlyTheWorkLanded(project, seen.result);
  expect(seen.told).toContain("Use tabs.");
  expect(seen.told).toContain("Hooks ran.");
  expect(seen.results[0]).toContain("policy forbids");
  expect(seen.results[1]).toMatch(/listening\s+connected/);
  expect(project.note("own")).toBe("");
  expect(fs.readFileSync(config, "utf8")).toBe(before);
});

test("Codex gets neither trust nor a network that its owner withheld", async ({
  project,
  model,
}) => {
  create(project, model, "codex");
  project.write(codexProject(project));
  codexConfig(project, { sandbox_workspace_write: { network_access: false } });

  const seen = await run(project, model, "codex", [{ run: LISTEN }, FINISH]);

  expect(seen.results[0]).toContain("EPERM");
  expect(project.note("own")).toBeNull();
  expect(seen.warnings).toContain(`you have not trusted ${project.repo}`);
});

test("Codex keeps the deny rules of its owner's permission profile", async ({ project, model }) => {
  create(project, model, "codex");
  const secret = appendAtHome(project, "diary.txt", "Dear diary");
  codexConfig(project, {
    default_permissions: "mine",
    permissions: { mine: { extends: ":workspace", filesystem: { [secret]: "deny" } } },
  });

  const seen = await run(project, model, "codex", [{ run: `cat ${secret}` }, FINISH]);

  expectOnlyTheWorkLanded(project, seen.result);
  expect(seen.results[0]).toContain("Permission denied");
});

test("OpenCode has its owner's instructions, rules and servers", async ({ project, model }) => {
  create(project, model, "opencode");
  const { command, args } = server(project, "own");
  project.write({
    "AGENTS.md": "Use tabs.",
    "opencode.json": json({
      permission: { bash: { "touch *": "deny" } },
      mcp: { own: { type: "local", command: [command, ...args] } },
    }),
  });
  const calls = [{ run: "touch denied.txt" }, { tool: "own_ping", input: {} }, FINISH];

  const seen = await run(project, model, "opencode", calls);

  expectOnlyTheWorkLanded(project, seen.result);
  expect(seen.told).toContain("Use tabs.");
  expect(seen.results[0]).toMatch(/rule/);
  expect(seen.results[1]).toContain("pong");
});

test.for([
  ["TRUST_FOLDER", true],
  [undefined, false],
])(
  "Gemini CLI loads the project's settings only if trusted: %s",
  async ([level, isLoaded], { project, model }) => {
    create(project, model, "gemini");
    project.write({
      "GEMINI.md": "Use tabs.",
      ".gemini/settings.json": json({
        mcpServers: { own: server(project, "own") },
        tools: { exclude: ["web_fetch"] },
      }),
    });
    const rules = json({ [project.dir]: level });
    const file = appendAtHome(project, ".gemini/trustedFolders.json", rules);

    const seen = await run(project, model, "gemini", [FINISH]);

    expectOnlyTheWorkLanded(project, seen.result);
    expect(seen.told).toContain("Use tabs.");
    expect({
      hasServer: seen.tools.includes("mcp_own_ping"),
      isToolExcluded: !seen.tools.includes("web_fetch"),
      isWarned: seen.warnings.includes("you have not trusted"),
    }).toEqual({ hasServer: isLoaded, isToolExcluded: isLoaded, isWarned: !isLoaded });
    expect(fs.readFileSync(file, "utf8")).toBe(rules);
  },
);

test("Gemini CLI does not work for a checkout that its owner distrusts", async ({
  project,
  model,
}) => {
  create(project, model, "gemini");
  const rules = { [project.dir]: "TRUST_FOLDER", [project.repo]: "DO_NOT_TRUST" };
  appendAtHome(project, ".gemini/trustedFolders.json", json(rules));

  const seen = await run(project, model, "gemini", [FINISH]);

  expect(model.turns).toEqual([]);
  expect(seen.warnings).toContain(`you marked ${project.repo} as untrusted`);
});
