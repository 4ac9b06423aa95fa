// All that people can come to depend on. A line may be added to a snapshot, with `-u`, and never
// taken out or changed.
import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, test } from "vitest";
import { commandsOf, createProgram } from "../../src/cli/grammar/program.ts";
import { HANDLERS } from "../../src/cli/handlers.ts";
import {
  agentSchema,
  guardsSchema,
  serviceSchema,
  settingsSchema,
} from "../../src/config/schema.ts";
import { dealMethods } from "../../src/serve/a2a/deals.ts";
import { taskMethods } from "../../src/serve/a2a/methods.ts";
import { createApp } from "../../src/serve/app.ts";
import { createMcpServer } from "../../src/serve/mcp/server.ts";
import { agentMethods } from "../../src/socket/agent-methods.ts";
import { ownerMethods } from "../../src/socket/owner-methods.ts";
import { ROOT } from "../support/project.ts";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const holds = (name, lines) =>
  expect(`${[...new Set(lines)].sort().join("\n")}\n`).toMatchFileSnapshot(`surface/${name}.txt`);

function typesIn(file) {
  const source = read(file);
  expect(source, `${file} must name each export`).not.toMatch(/^export (type )?\*/m);
  const declared = [...source.matchAll(/^export (?:interface|type) (\w+)/gm)].map(
    ([, name]) => name,
  );
  const passedOn = [...source.matchAll(/^export (type )?\{([^}]*)\}/gm)].flatMap(
    ([, allTypes, list]) =>
      list
        .split(",")
        .flatMap((item) =>
          allTypes || /^\s*type /.test(item) ? (/\w+(?=\s*$)/.exec(item) ?? []) : [],
        ),
  );
  return [...declared, ...passedOn];
}

test("exports", async () => {
  const lines = [];
  for (const folder of [
    ".",
    ...fs.readdirSync(path.join(ROOT, "packages")).map((name) => `packages/${name}`),
  ]) {
    const { name, exports, bin = {} } = JSON.parse(read(`${folder}/package.json`));
    lines.push(...Object.keys(bin).map((command) => `${name}: command ${command}`));
    for (const [subpath, entry] of Object.entries(exports)) {
      const specifier = path.posix.join(name, subpath);
      if (typeof entry === "string") {
        lines.push(`${specifier}: file`);
        continue;
      }
      const source = entry["proctor-source"];
      const values = await import(path.join(ROOT, folder, source ?? entry.default));
      // Node gives every CommonJS module a `default`.
      lines.push(
        ...Object.keys(values)
          .filter((value) => value !== "default")
          .map((value) => `${specifier}: ${value}`),
      );
      lines.push(
        ...typesIn(path.join(folder, source ?? entry.types)).map(
          (type) => `${specifier}: type ${type}`,
        ),
      );
    }
  }
  await holds("exports", lines);
});

test("commands, arguments and flags", async () => {
  const choices = ({ argChoices }) => (argChoices ? ` = ${argChoices.join(" | ")}` : "");
  const program = createProgram();
  const lines = [["proctor", program], ...commandsOf(program, ["proctor"])].flatMap(
    ([words, command]) => [
      `${words}:`,
      ...command.registeredArguments.map((argument, index) => {
        const name = `${argument.name()}${argument.variadic ? "..." : ""}`;
        return `${words}: #${index + 1} ${argument.required ? `<${name}>` : `[${name}]`}${choices(argument)}`;
      }),
      ...command.options.map((option) => `${words}: ${option.flags}${choices(option)}`),
    ],
  );
  await holds("commands", lines);
});

test("every command has an action, and every action a command", async () => {
  const commands = commandsOf(createProgram()).map(([words]) => words);
  expect(Object.keys(HANDLERS).sort()).toEqual(commands.sort());
  for (const words of commands) expect(await HANDLERS[words](), words).toBeTypeOf("function");
});

test("the keys of proctor.toml", async () => {
  const tables = Object.entries({
    "": settingsSchema,
    "agents.NAME.": agentSchema,
    "guards.": guardsSchema,
    "services.NAME.": serviceSchema,
  });
  await holds(
    "configuration",
    tables.flatMap(([table, { shape }]) => Object.keys(shape).map((key) => table + key)),
  );
});

test("HTTP routes", async () => {
  const access = { only: () => (_, next) => next() };
  const { routes } = createApp({ origin: "http://127.0.0.1", access });
  await holds(
    "routes",
    routes.flatMap(({ method, path }) => (method === "ALL" ? [] : `${path} ${method}`)),
  );
});

test("A2A methods", async () => {
  const callers = {
    "serve, owner": taskMethods(),
    "serve, guest": dealMethods(),
    "socket, owner": ownerMethods({}),
    "socket, agent": agentMethods({}),
  };
  await holds(
    "a2a",
    Object.entries(callers).flatMap(([caller, methods]) =>
      Object.keys(methods).map((name) => `${caller}: ${name}`),
    ),
  );
});

test("MCP tools", async () => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "0" });
  await Promise.all([createMcpServer().connect(far), client.connect(near)]);
  const { tools } = await client.listTools();
  await client.close();
  const lines = tools.flatMap(({ name, inputSchema: { properties = {}, required = [] } }) => [
    `${name}:`,
    ...Object.entries(properties).map(
      ([key, { type }]) => `${name}: ${key}${required.includes(key) ? "" : "?"} ${type}`,
    ),
  ]);
  await holds("mcp", lines);
});
