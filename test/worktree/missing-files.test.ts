/** @module-tag slow */
import fs from "node:fs";
import { expect } from "vitest";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

const SUITE = `echo "$PWD" >> "$NOTES/runs"; test ! -e answers || touch "$NOTES/saw-hidden"
test -f .env && test -f config/db.local || { echo no database here; exit 1; }\n`;
const IGNORED = [".env", "a.local", "answers", "config/db.local", "m.local", "z.local"];
const LINE = 'copy = ["a.local", ".env", "config/db.local"]';

function create(project, plan, settings = "") {
  project.create(plan, {
    ".gitignore": ".env\n*.local\nanswers\n",
    "config/README": "",
    "suite.sh": SUITE,
    "proctor.toml": `copy = ["a.local"]\nhidden = ["answers"]\n${settings}`,
  });
  project.write(Object.fromEntries(IGNORED.map((file) => [file, "x\n"])));
  project.agent(WRITE);
}

test("require-green stops a run with the output, and the line that it suggests works", async ({
  project,
}) => {
  create(project, inOrder(writes("a")), 'check = "sh suite.sh"\nrequire-green = true\n');
  const { stderr } = (await project.run()).exits(2);
  expect(stderr).toContain("no database here");
  expect(stderr).toContain(LINE);
  expect(project.starts()).toEqual([]);
  expect(project.note("runs")).not.toContain(project.repo);
  expect(project.note("saw-hidden")).toBe(null);

  const { findings, ready } = (await project.proctor("doctor", "--json")).json;
  expect(ready).toBe(false);
  expect(findings).toContainEqual({
    topic: "copy",
    status: "warning",
    detail: expect.stringContaining(LINE),
  });

  project.write({ "proctor.toml": `${LINE}\ncheck = "sh suite.sh"\nrequire-green = true\n` });
  (await project.run()).exits(0);
});

test("a failed step names the files that its check lacks, if they are the cause", async ({
  project,
}) => {
  create(project, `- ${item("a", "accept: sh suite.sh")}\n- ${item("b", "accept: false")}\n`);
  const { warnings } = (await project.run("--attempts", "1")).exits(1).json;
  expect(warnings).toEqual([expect.stringContaining(LINE)]);
});

for (const [recipe, isOn] of [
  ["true", true],
  ["test -f .env", false],
]) {
  test(`init runs \`${recipe}\` to choose require-green, and doctor accepts its files`, async ({
    project,
  }) => {
    project.git("init", "--quiet");
    project.commit({
      ".gitignore": ".env\n",
      ".env": "",
      "package.json": JSON.stringify({ scripts: { test: `echo >> $NOTES/runs; ${recipe}` } }),
    });
    const { stdout } = (await project.proctor("init")).exits(0);
    expect(
      /^require-green = true/m.test(fs.readFileSync(`${project.repo}/proctor.toml`, "utf8")),
    ).toBe(isOn);
    if (isOn) expect(project.note("runs")).toBe("\n");
    else expect(stdout).toContain('copy = [".env"]');

    const { findings } = (await project.proctor("doctor", "--json")).json;
    expect(findings.find(({ topic }) => topic === "checkout").status).toBe("ok");
  });
}
