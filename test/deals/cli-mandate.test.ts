import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Host } from "@proctor/negotiation";
import { afterAll, expect, test } from "vitest";
import { limitsFrom } from "../../src/deals/amendment-flags.ts";
import { addMandateFile } from "../../src/deals/mandate-file.ts";
import { Store } from "../../src/store/store.ts";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-test-"));
const store = new Store({ PROCTOR_HOME: folder });
afterAll(() => {
  store.close();
  fs.rmSync(folder, { recursive: true });
});

const HEAD = 'principal = "buyer"\nnetworks = ["makers"]\nintent = "Hire a developer"\n';

function add(text) {
  const file = path.join(folder, "m.toml");
  fs.writeFileSync(file, text);
  return store.atomically(() => addMandateFile(new Host(store.deals), file));
}

test("a mandate saved on Windows, with dates and lists as facts, is read as it was meant", () => {
  const text = `\uFEFF${HEAD.replace('["makers"]', '"makers"')}[facts]\nstart = 2027-03-01\nos = ["Linux", "macOS"]\n`;
  expect(add(text.replaceAll("\n", "\r\n")).intent).toMatchObject({
    name: "m.toml",
    networks: ["makers"],
    standing: { facts: { start: "2027-03-01", os: "Linux, macOS" } },
  });
});

test.each([
  [
    "[limits]\nprice = { maximum = 4 }",
    "5: limits.price.maximum is not a known key; the nearest is max",
  ],
  [
    '[limits."unit price"]\nmin = 1\nidael = 2',
    "6: limits.unit price.idael is not a known key; the nearest is ideal",
  ],
  ["[limit]\nprice = { max = 4 }", "4: limit is not a known key; the nearest is limits"],
  ['[facts]\nmay = "discuss"', "5: facts.may stands below [facts]"],
  ['[limits]\nprice = { max = 4 }\nbrief = "x"', "6: limits.brief stands below [limits]"],
  ['[limits.price]\nmax = 4\nmay = "discuss"', "6: limits.price.may stands below [limits.price]"],
  ["[facts]\nprice = { max = 4 }", "move it below [limits]"],
  [
    'brief = """\n[limits]\nprice = 1 # "\n"""\n[limits]\nprice = { max = "4" }',
    "9: limits.price.max must be a number",
  ],
  ["[limits]\nprice = { min = 5, max = 4 }", "5: limits.price has its min above its max"],
  ["[limits]\nby = { max = 2027-02-30 }", "check that the calendar has that day"],
  ["[limits]\nprice = { max = 4, weight = -1 }", "5: limits.price.weight must be from 0"],
  ["brief = “x”", "4: this is not valid TOML"],
])("%j is refused with its place", (rest, says) => {
  expect(() => add(HEAD + rest)).toThrow(says);
});

test("one reading names every fault, in the file's order", () => {
  expect(() => add('intent = "x"\nmay = "sign"\n')).toThrow(
    /:1: principal is missing.*\n.*:1: networks is missing.*\n.*:2: may must be/,
  );
});

test("a change to part of a limit keeps the rest, but for an ideal out of reach", () => {
  const present = { price: { min: 1, max: 40, ideal: 25 } };
  expect(limitsFrom(["price.max=45"], present)).toEqual({ price: { min: 1, max: 45, ideal: 25 } });
  expect(limitsFrom(["price.max=20"], present)).toEqual({ price: { min: 1, max: 20 } });
  expect(limitsFrom(["price={max=9}", "os.oneOf=Linux, BSD"], present)).toEqual({
    price: { max: 9 },
    os: { oneOf: ["Linux", "BSD"] },
  });
  const by = { by: { max: "2027-03-15", ideal: "2027-03-10" } };
  expect(limitsFrom(["by.max=2027-03-05", "by.weight=3"], by)).toEqual({
    by: { max: "2027-03-05", weight: 3 },
  });
  expect(limitsFrom(["by={max=2027-03-15,ideal=2027-03-10}"], {})).toEqual(by);
  expect(() => limitsFrom(["price=45"], present)).toThrow("price.max=4500");
  expect(() => limitsFrom(["price.max=4,500"], present)).toThrow("plain number");
});
