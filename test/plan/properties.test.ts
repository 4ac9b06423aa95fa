import fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../src/errors.ts";
import { stagesOf } from "../../src/plan/graph.ts";
import { dependenciesOf } from "../../src/plan/plan.ts";
import { read } from "./support.ts";

const PIECES = [
  ..."\n|\n- |\n- |\n1. |\n  - |\n# |\n## |\r|\t|    |> |---|===|```|`|``|\\|*|_|[x] |[ ] |[|](|)|<!--|-->|<div>|&#0;|a|b|語".split(
    "|",
  ),
  ..."[approval]|`accept: x`|`accept-file: a/..`|`step-id: a`|`step-after: a`|`step-after: b`".split(
    "|",
  ),
];
const soup = fc.array(
  fc.oneof(
    { arbitrary: fc.constantFrom(...PIECES), weight: 12 },
    fc.string({ unit: "binary", maxLength: 3 }),
  ),
  { maxLength: 30, size: "max" },
);

test("any text gives either a plan that can run, or errors with lines", () => {
  const check = (pieces) => {
    let plan;
    try {
      plan = read(`- ${pieces.join("")}`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      for (const line of error.message.split("\n")) expect(line).toMatch(/^plan\.md:[1-9]\d*: \S/);
      return;
    }
    expect(new Set(plan.steps.map((step) => step.id)).size).toBe(plan.steps.length);
    const stage = new Map(
      stagesOf(plan).flatMap((steps, index) => steps.map((step) => [step.id, index])),
    );
    for (const step of plan.steps) {
      expect(step.id).toMatch(/^[a-z\d][a-z\d-]{0,63}$/);
      expect(step.title).toMatch(/^\P{Cc}{1,200}$/u);
      if (step.done) continue;
      for (const id of dependenciesOf(plan, step))
        expect(stage.get(id) ?? -1).toBeLessThan(stage.get(step.id));
    }
  };
  fc.assert(fc.property(soup, check), { seed: 1, numRuns: 1000 });
});

const words = fc.array(fc.constantFrom("Add", "café", "한글", "`a.b()`", "--flag", "*it*"), {
  minLength: 1,
  maxLength: 3,
});
const items = fc.array(
  fc.record({ words, done: fc.boolean(), check: fc.boolean(), detail: fc.boolean() }),
  {
    minLength: 1,
    maxLength: 4,
  },
);
const groups = fc.array(fc.record({ ordered: fc.boolean(), items }), {
  minLength: 1,
  maxLength: 3,
});
// The first of each is the plain spelling.
const SPELLINGS = {
  start: ["", "\uFEFF", "---\ntags:\n  - a\n---\n", "\uFEFF+++\na = 1\n+++\n", "<!--\n- a\n-->\n"],
  heading: ["## $", "##\t$ ##", "$\n---"],
  bullet: ["-", "*", "+"],
  number: ["1.", "7)"],
  gap: [" ", "  ", "\t"],
  space: [" ", "   ", "\n    ", " <!-- note --> "],
  open: ["", "[ ] "],
  tick: ["[x] ", "[X] "],
  accept: ["accept: ", "ACCEPT:", " Accept :  "],
  between: ["\n", "  \n\n", "\n<!-- note -->\n"],
  lineEnd: ["\n", "\r\n", "\r"],
  form: ["NFC", "NFD"],
};
const spelling = fc.record(
  Object.fromEntries(
    Object.entries(SPELLINGS).map(([key, ways]) => [key, fc.constantFrom(...ways)]),
  ),
);
const PLAIN = Object.fromEntries(Object.entries(SPELLINGS).map(([key, [plain]]) => [key, plain]));

function write(plan, as) {
  const item = (marker, { words, done, check, detail }) => {
    const text = [...words, ...(check ? [`\`${as.accept}npm test\``] : [])].join(as.space);
    return `${marker}${as.gap}${done ? as.tick : as.open}${text}${detail ? `\n    ${as.bullet} ${as.open}more` : ""}${as.between}`;
  };
  const sections = plan.map(({ ordered, items }, index) => {
    const list = items.map((each) => item(ordered ? as.number : as.bullet, each));
    return `${as.heading.replace("$", `Étape ${index}`)}\n\n${list.join("")}\n`;
  });
  return (as.start + sections.join("")).replaceAll("\n", as.lineEnd).normalize(as.form);
}

test("how a plan is spelt and saved changes nothing in it", () => {
  const meaning = (text) => {
    const plan = read(text, { dialect: "native" });
    return { ...plan, steps: plan.steps.map(({ line: _line, text: _text, ...step }) => step) };
  };
  const check = (plan, as) => {
    const plain = meaning(write(plan, PLAIN));
    expect(plain.steps.map((step) => [step.done, step.checks.length > 0])).toEqual(
      plan.flatMap(({ items }) => items.map((item) => [item.done, item.check])),
    );
    expect(meaning(write(plan, as))).toEqual(plain);
  };
  fc.assert(fc.property(groups, spelling, check), { seed: 1, numRuns: 300 });
});
