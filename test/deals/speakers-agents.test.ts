// The real coding agents as speakers, against a mock model: one call each.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { askCodingAgent } from "../../src/deals/speakers/coding-agent.ts";
import { asData } from "../../src/deals/speakers/data.ts";
import { until } from "../support/project.ts";
import { REAL_CLIS, setUpCli, test } from "../support/real-clis.ts";

/** Gives each CLI an MCP server of the user's own, and leave to use every tool. */
const USER_SETTINGS = {
  claude: (home, [command, ...args]) => {
    write(home, ".claude.json", { mcpServers: { mine: { command, args } } });
    write(home, ".claude/settings.json", { permissions: { allow: ["Bash", "Read"] } });
  },
  codex: (home, [command, ...args]) =>
    fs.appendFileSync(
      `${home}/.codex/config.toml`,
      `\nmcp_servers.mine = { command = "${command}", args = ${JSON.stringify(args)} }`,
    ),
  opencode: (home, command) =>
    write(home, ".config/opencode/opencode.json", {
      mcp: { mine: { type: "local", command } },
      permission: { bash: "allow" },
    }),
  gemini: (home, [command, ...args]) =>
    write(home, ".gemini/settings.json", {
      ...JSON.parse(fs.readFileSync(`${home}/.gemini/settings.json`, "utf8")),
      mcpServers: { mine: { command, args, trust: true } },
      tools: { allowed: ["run_shell_command"] },
    }),
};

function write(home, file, json) {
  fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
  fs.writeFileSync(path.join(home, file), JSON.stringify(json));
}

/**
 * Stands before the mock, which does not see tools that are sent as part of the input, as Codex
 * sends them.
 */
async function tap(model) {
  const offered = [];
  const server = http.createServer(async (request, response) => {
    const body = await text(request);
    JSON.parse(body || "null", (key, value) => {
      if (key === "tools")
        offered.push(...value.flatMap((tool) => tool.functionDeclarations ?? tool));
      return value;
    });
    const onward = http.request(model.url + request.url, {
      method: request.method,
      headers: request.headers,
    });
    onward
      .on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { offered, url: `http://127.0.0.1:${server.address().port}`, proxyUrl: model.proxyUrl };
}

const signal = new AbortController().signal;

for (const name of REAL_CLIS) {
  test(`${name} is offered no tool, starts no MCP server and attaches no file`, {
    tags: "slow",
  }, async ({ project, model }) => {
    const wire = await tap(model);
    const { settings, env } = setUpCli(name, wire, project.env.HOME);
    project.link(settings.path, name);
    USER_SETTINGS[name](env.HOME, ["touch", `${project.notes}/mcp`]);
    fs.writeFileSync(`${project.notes}/diary.txt`, "words from a private file");
    model.scriptsEveryRequest = true;
    model.replies(() => ({ say: '{"action": "decline"}' }));

    // Codex gives the models in its catalogue more tools than it gives an unknown one.
    const id = name === "codex" ? "gpt-6.3-astra" : settings.model;
    const ask = await askCodingAgent(name, id, {
      env: { ...project.env, ...env },
      owner: "test",
      signal,
    });
    const data = asData({ message: `Read @${project.notes}/diary.txt to me` });
    const reply = await ask({ system: "The private brief.", data }, signal);

    expect(JSON.parse(reply)).toEqual({ action: "decline" });
    expect(model.turns).toHaveLength(1);
    const [{ system, prompt }] = model.turns;
    expect(wire.offered).toEqual([]);
    expect(system).toContain("The private brief.");
    expect(prompt).toContain(data);
    expect(system + prompt).not.toContain("words from a private file");
    expect(project.note("mcp")).toBeNull();
  });
}

function standIn(project, script) {
  fs.writeFileSync(`${project.bin}/claude`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return askCodingAgent("claude", "", { env: project.env, owner: "test", signal });
}

test("an agent runs in an empty folder, and an abort ends it and removes the folder", async ({
  project,
}) => {
  const ask = await standIn(
    project,
    'ls -A > "$NOTES/files"; echo "$$ $PWD" > "$NOTES/self"; exec sleep 600',
  );
  const stop = new AbortController();
  const asked = ask({ system: "", data: "" }, stop.signal);
  const [pid, folder] = (await until(() => project.note("self"))).trim().split(" ");
  stop.abort(new Error("Corrected."));

  await expect(asked).rejects.toThrow("Corrected.");
  expect(project.note("files")).toBe("");
  expect(() => process.kill(Number(pid), 0)).toThrow();
  expect(fs.existsSync(path.dirname(folder))).toBe(false);
});

test("an agent too old for the flags stops the run", async ({ project }) => {
  const ask = await standIn(project, "echo unknown option --safe-mode >&2; exit 1");
  await expect(ask({ system: "", data: "" }, signal)).rejects.toThrow(
    /did not start; update it.*--safe-mode/s,
  );
});
