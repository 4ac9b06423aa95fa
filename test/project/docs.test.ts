// The manual against the product: its links lead somewhere, and it names what exists and nothing
// else.
import fs from "node:fs";
import path from "node:path";
import { Parser } from "commonmark";
import { expect, test } from "vitest";
import { commandsOf, createProgram } from "../../src/cli/grammar/program.ts";
import { agentSchema, guardsSchema, settingsSchema } from "../../src/config/schema.ts";
import { ROOT } from "../support/project.ts";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const inside = (folder) =>
  fs.readdirSync(path.join(ROOT, folder)).map((name) => `${folder}/${name}`);

const PAGES = fs
  .readdirSync(path.join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const MANUAL = ["README.md", ...PAGES];
const READMES = [...inside("packages"), ...inside("examples")]
  .map((folder) => `${folder}/README.md`)
  .filter((file) => fs.existsSync(path.join(ROOT, file)));
const COMMANDS = commandsOf(createProgram());

function nodesIn(parent, ...types) {
  const nodes = [];
  const walker = parent.walker();
  for (let event = walker.next(); event; event = walker.next())
    if (event.entering && types.includes(event.node.type)) nodes.push(event.node);
  return nodes;
}

const nodesOf = (file, ...types) => nodesIn(new Parser().parse(read(file)), ...types);
const codeOf = (file) =>
  nodesOf(file, "code", "code_block").flatMap((node) => node.literal.split("\n"));

/** As GitHub makes them. */
const anchorsOf = (file) =>
  nodesOf(file, "heading").map((heading) =>
    nodesIn(heading, "text", "code")
      .map((node) => node.literal.toLowerCase())
      .join("")
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (file) =>
  [
    ...nodesOf(file, "link", "image").map((node) => node.destination),
    ...[...read(file).matchAll(/ (?:href|src)="([^"]+)"/g)].map(([, target]) => target),
  ].filter((target) => !URL.canParse(target));

test.each([...MANUAL, ...READMES])(
  "every link in %s leads to a file, and to a heading in it",
  (file) => {
    const dead = linksOf(file).filter((link) => {
      const [name, anchor] = link.split("#");
      const target = name ? path.join(path.dirname(file), name) : file;
      return (
        !fs.existsSync(path.join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor))
      );
    });
    expect(dead).toEqual([]);
  },
);

test("the index links to every other page", () => {
  const linked = linksOf("docs/README.md").map((link) => path.join("docs", link));
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual(["docs/README.md"]);
});

test("the manual names every command and visible flag", () => {
  const code = MANUAL.flatMap(codeOf).join("\n");
  const keys = codeOf("docs/reference/configuration.md");
  const missing = COMMANDS.flatMap(([words, command]) => {
    // Tables of commands leave out the words that all of their rows share.
    const named = new RegExp(`(proctor ${words}|^${command.name()})( |$)`, "m").test(code);
    const flags = command.options
      .filter((option) => !option.hidden && !new RegExp(`${option.long}(?![\\w-])`).test(code))
      // The flags of `run` and `follow` are described as the keys of the same name.
      .filter((option) => !["run", "follow"].includes(words) || !keys.includes(option.name()));
    return [...(named ? [] : [words]), ...flags.map((option) => `${words} ${option.long}`)];
  });
  expect(missing).toEqual([]);
});

test("the page on configuration names every key of proctor.toml", () => {
  const named = codeOf("docs/reference/configuration.md").map((code) =>
    code.replace(/^\[(\w+).*\]$/, "$1"),
  );
  const keys = [settingsSchema, agentSchema, guardsSchema].flatMap((schema) =>
    Object.keys(schema.shape),
  );
  expect(keys.filter((key) => !named.includes(key))).toEqual([]);
});

test("each command line in the manual has a real command, and only that command's flags", () => {
  const lines = MANUAL.flatMap(codeOf).flatMap(
    (line) => /^(?:\$ )?proctor ([a-z][^#|]*)/.exec(line)?.[1].trim() ?? [],
  );
  const groups = COMMANDS.map(([words]) => words.split(" ")[0]);
  const wrong = lines.filter((line) => {
    const [, command] = COMMANDS.find(([words]) => `${line} `.startsWith(`${words} `)) ?? [];
    if (!command) return !line.startsWith("help ") && !groups.includes(line.replace(" …", ""));
    const flags = line.replace(/"[^"]*"/g, "").match(/--[a-z-]+/g) ?? [];
    return flags.some((flag) => !command.options.some((option) => option.long === flag));
  });
  expect(lines).not.toEqual([]);
  expect(wrong).toEqual([]);
});
