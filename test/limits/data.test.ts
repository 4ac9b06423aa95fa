import { once } from "node:events";
import { parse as parseToml } from "smol-toml";
import { expect } from "vitest";
import { parse as parseYaml } from "yaml";
import { parseReport } from "../../src/agents/report.ts";
import { boundedMessages } from "../../src/serve/mcp/input.ts";
import { boundedJson, DataTooLarge, parseBounded, parseJson } from "../../src/text/data.ts";
import { readReport } from "../../src/verify/reports/read.ts";
import { serve } from "../serve/support.ts";
import { test } from "../support/project.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const wide = (values) => `[${"0,".repeat(values - 1)}0]`;

test("JSON is read up to each limit, and refused past it", () => {
  expect(parseJson(nested(128)).flat(Infinity)).toEqual([]);
  expect(() => parseJson(nested(129))).toThrow("nested more than 128 deep");
  expect(parseJson(wide(1_000_000))).toHaveLength(1_000_000);
  expect(() => parseJson(wide(1_000_001))).toThrow("more than 1,000,000 values");
});

test("strings and comments neither count nor hide what follows them", () => {
  let seed = 1;
  const pick = () => {
    seed = (seed * 48271) % 2147483647;
    return '"\\[{,/*\n]'[seed % 9];
  };
  for (let round = 0; round < 500; round++) {
    const text = Array.from({ length: 12 }, pick).join("");
    const comment = `/*${text.replaceAll("*/", "")} */ //${text.replaceAll("\n", "")}\n`;
    const json = `[${JSON.stringify(text)}, ${comment} 1`;
    expect(() => boundedJson(`${json}]`, 2)).not.toThrow();
    expect(() => boundedJson(`${json}, 2]`, 2)).toThrow(DataTooLarge);
  }
});

test.for([
  ["dotted keys", `${"a.".repeat(200)}a = 1`, parseToml],
  ["many dotted keys", `${"1.".repeat(2000)}1 = 1`, expect.unreachable],
  ["compact lists", `${"- ".repeat(2000)}a`, expect.unreachable],
  ["an alias within itself", "&a [*a]", parseYaml],
])("TOML or YAML is refused for %s", ([, text, parse]) => {
  expect(() => parseBounded(text, parse, 1000)).toThrow(DataTooLarge);
});

test("an agent's report past a limit is unreadable, and says why", () => {
  expect(parseReport(`{"summary":${nested(200)}}`).unreadable).toMatch(/^is nested/);
});

test("output that would fill the memory is no test report", () => {
  const suite = (name, tests) =>
    `<testsuite name="${name}">`.repeat(30) +
    '<testcase name="t"/>'.repeat(tests) +
    "</testsuite>".repeat(30);
  expect(readReport([], suite("s".repeat(200), 100)).outcomes.size).toBe(100);
  expect(readReport([], suite("s".repeat(200), 20_000))).toBeNull();
  expect(readReport([], `TAP version 13\n${"ok\n".repeat(1_000_000)}1..1000000`)).toBeNull();
});

test("MCP refuses a nested message however it is split, and passes on the next", async () => {
  const [replies, passed] = [[], []];
  const input = boundedMessages((line) => replies.push(JSON.parse(line).error.message));
  input.on("data", (line) => passed.push(String(line)));
  for (const piece of `{"a":1}\n${nested(200)}\n{"b":2}\n`.match(/.{1,7}/gs)) input.write(piece);
  await once(input.end(), "end");
  expect(replies).toEqual(["The message is nested more than 128 deep."]);
  expect(passed).toEqual(['{"a":1}\n', '{"b":2}\n']);
});

test("a server with little memory refuses deep and wide bodies", { tags: "slow" }, async ({
  project,
}) => {
  const server = await serve(project, [], { NODE_OPTIONS: "--max-old-space-size=160" });
  const refusalOf = async (body) => (await server.rpc("GetTask", {}, { body })).error.message;
  expect(await refusalOf(nested(15e6))).toContain("nested more than");
  expect(await refusalOf(`[${"{},".repeat(1e7)}{}]`)).toContain("more than 100,000 values");
});
