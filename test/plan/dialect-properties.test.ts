import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/settings.ts";
import { UserError } from "../../src/errors.ts";
import { DIALECT_NAMES } from "../../src/plan/dialects/names.ts";
import { tick } from "../../src/plan/tick.ts";
import { SAMPLES } from "./samples.ts";
import { read } from "./support.ts";

const PIECES = [
  ...'\n|\r|  |\t|- |- [ ] |[x]|T001 |1. |2.1 |\n## Task 1|```|`|<!--|-->|---|{|}|[|]|"|,|: |null|&a |*a|<<: |? |!!set |語'.split(
    "|",
  ),
  "`step-after: T002`",
  "",
];
const damage = fc.array(fc.tuple(fc.nat(600), fc.nat(12), fc.constantFrom(...PIECES)), {
  minLength: 1,
  maxLength: 4,
});
const dialect = fc.option(fc.constantFrom(...DIALECT_NAMES), { nil: undefined, freq: 2 });

test("a damaged plan, read in any dialect, gives steps that can be ticked or errors with lines", () => {
  let readable = 0;
  const check = (sample, splices, dialect) => {
    const text = splices.reduce((text, [place, length, piece]) => {
      const at = place % text.length;
      return text.slice(0, at) + piece + text.slice(at + length);
    }, sample.text);
    let plan;
    try {
      plan = read(text, { dialect });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      for (const line of error.message.split("\n")) expect(line).toMatch(/^plan\.md:[1-9]\d*: \S/);
      return;
    }
    readable++;
    const ids = plan.steps.map((step) => step.id);
    expect(new Set(ids).size).toBe(ids.length);
    const result = tick(text, "plan.md", ids, dialect);
    const open = read(result.text, { dialect }).steps.filter((step) => !step.done);
    expect(open.map((step) => step.id)).toEqual(result.unmarkable);
  };
  fc.assert(fc.property(fc.constantFrom(...SAMPLES), damage, dialect, check), {
    seed: 1,
    numRuns: 300,
  });
  expect(readable).toBeGreaterThan(50);
});

const swap = (pattern, replacement) => (text) => text.replace(pattern, replacement);
const RESPELLINGS = {
  ".md": [
    swap(/^( *)- /gm, "$1* "),
    swap(/^(\d)\. /gm, "$1) "),
    swap(/^## (\D.*)/gm, "$1\n---"),
    swap(/^#+ .*/gm, "$& ##"),
    swap(/\[x\]|accept:|Run:|Expected:|Validation Commands|Notes|ralph-task/g, (word) =>
      word.toUpperCase(),
    ),
    swap(/^ *[-*] .*/gm, "$& <!-- - [ ] T009 -->"),
    swap(/\n\n/g, "  \n\n\n"),
    swap(/^/, "<!--\n### Task 9\n- [ ] 9. a\n-->\n"),
    swap(/^/, "---\ntasks:\n  - title: a\n---\n"),
  ],
  ".json": [
    (text) => JSON.stringify(JSON.parse(text), null, "\t"),
    (text) => JSON.stringify(JSON.parse(text)),
    swap(/"(?:done|high)"/g, (word) => word.toUpperCase()),
    swap(/Print/g, "\\u0050rint"),
    swap(/^/, "// a comment\n"),
  ],
  ".yaml": [
    swap(/^ {2}/gm, ""),
    swap(/: true/g, ": True # a comment"),
    swap(/Parse the menu/, "'$&'"),
    swap(/^/, "# a comment\n---\n"),
  ],
  "front matter": [
    swap(/^ {2}/gm, ""),
    swap(/: completed/g, ": Completed # a comment"),
    swap(/Parse the menu/, "'$&'"),
    swap(/^/, "\n"),
  ],
  ".toml": [
    swap(/"/g, "'"),
    swap(/ = /g, "="),
    swap(/\n/g, " # a comment\n\n"),
    swap(/^(?=\w)/gm, "\t"),
    swap(/5m|allow|kiro/g, (word) => word.toUpperCase()),
  ],
};

function respellings(text, format, lineEnds = ["\n", "\r\n", "\r"]) {
  const saving = [fc.constantFrom("", "\uFEFF"), fc.constantFrom(...lineEnds), fc.boolean()];
  return fc
    .tuple(fc.subarray(RESPELLINGS[format]), ...saving)
    .map(([changes, mark, lineEnd, trimmed]) => {
      const changed = changes.reduce((text, change) => change(text), text);
      return mark + (trimmed ? changed.trimEnd() : changed).replaceAll("\n", lineEnd);
    });
}

test.each(SAMPLES)(
  "how a plan in $dialect is spelt and saved changes nothing in it",
  ({ text, format }) => {
    const meaning = (text) => {
      const { dialect, steps, barriers, checks } = read(text);
      return {
        dialect,
        barriers,
        checks,
        steps: steps.map(({ line: _l, text: _t, fingerprint: _f, ...step }) => step),
      };
    };
    const accented = text.replace("Ship the menu", "Ship the menu à la 한글");
    const plain = meaning(accented);
    const check = (respelt, form) => {
      expect(meaning(respelt.normalize(form))).toEqual(plain);
    };
    fc.assert(fc.property(respellings(accented, format), fc.constantFrom("NFC", "NFD"), check), {
      seed: 1,
      numRuns: 25,
    });
  },
);

test("how proctor.toml is spelt and saved changes no setting", () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-test-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const load = (text) => {
    fs.writeFileSync(path.join(folder, "proctor.toml"), text);
    return loadSettings(folder);
  };
  const plain =
    'jobs = 2\ntimeout = "5m"\ntest-edits = "allow"\ndialect = "kiro"\ncheck = ["make café"]\n';
  const expected = load(plain);
  expect(expected).toMatchObject({
    jobs: 2,
    timeout: 300_000,
    dialect: "kiro",
    check: ["make café"],
  });
  const check = (text) => {
    expect(load(text)).toEqual(expected);
  };
  fc.assert(fc.property(respellings(plain, ".toml", ["\n", "\r\n"]), check), {
    seed: 1,
    numRuns: 50,
  });
});
