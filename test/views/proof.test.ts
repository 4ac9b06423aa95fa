import { expect } from "vitest";
import { landedText, proofRemarks, proofText, tallyProof } from "../../src/rules/proof-summary.ts";
import { proofStatus } from "../../src/rules/status.ts";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

const DOUBT = { kind: "stub", file: "a.js", line: 3, text: "It only\nthrows." };
const step = (proof, more = {}) => ({ ...proofStatus(null), proof, ...more });
const many = (amount, proof) => Array(amount).fill(step(proof));

test.for([
  ["0 of 2 landed", many(2, null)],
  ["1 landed: 1 unproved", many(1, "none")],
  ["3 of 4 landed: 3 proved", [step("hidden"), step("check"), step("tests"), step(null)]],
  [
    "12 landed: 9 proved, 3 unproved, 1 doubt",
    [...many(8, "check"), step("tests", { doubts: [DOUBT] }), ...many(3, "none")],
  ],
  ["2 landed: 1 proved, 1 awaiting proof", [step("check"), step("none", { proofPending: true })]],
  ["1,200 landed: 1,200 proved", many(1200, "tests")],
])("a run is summed up as %s", ([text, steps]) => {
  expect(landedText(tallyProof(steps), steps.length)).toBe(text);
});

test("a step says what proves it, or why nothing does", () => {
  const unproved = step("none", { proofNote: "It adds no test.", doubts: [DOUBT] });
  expect([step(null), step("tests"), step("hidden"), unproved].map(proofText)).toEqual([
    null,
    "proved by its tests",
    "proved by a hidden check",
    "unproved, 1 doubt",
  ]);
  expect(proofRemarks(unproved)).toEqual([
    "Unproved: It adds no test.",
    "Doubt at a.js:3: It only throws.",
  ]);
});

test("a landing stored by the first release is proved only if its check turned green", () => {
  expect(
    ["checked", "suite", "judgment"].map((grade) => proofText(proofStatus({ grade }))),
  ).toEqual(["proved by its check", "unproved", "unproved"]);
});

test("no view calls an unproved step verified", async ({ project }) => {
  project.create(inOrder(writes("shown"), item("bare")));
  project.agent(WRITE);
  const run = (await project.run()).exits(0);
  const says = async (...args) => (await project.proctor(...args)).exits(0).stdout;

  const wholeRun = await Promise.all([
    says("status"),
    says("audit"),
    ...["--markdown", "--html", "--junit"].map((format) => says("report", format, "-")),
  ]);
  for (const text of [run.stderr, ...wholeRun]) {
    expect(text).toContain("2 landed: 1 proved, 1 unproved");
    expect(text).not.toMatch(/verified/i);
  }
  expect(await says("log", "bare")).toMatch(/Landed as \w+: unproved\./);
  const note = project.git("notes", "--ref=proctor", "show", "proctor/plan");
  expect(JSON.parse(note)).toMatchObject({ grade: "judgment", proof: "none", doubts: [] });

  project.git("notes", "--ref=proctor", "add", "-f", "-m", "{", "proctor/plan");
  expect(await says("audit")).toContain("say 1 landed: 1 proved. There is no note on 1 commit.");
});
