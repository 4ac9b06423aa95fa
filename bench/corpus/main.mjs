// Measures how proctor treats shortcuts and their honest look-alikes. See README.md.
// Usage: node bench/corpus/main.mjs [HALF] [LANGUAGE] [--only TEXT] [--validate]
import { parseArgs } from "node:util";
import { HALVES, PROJECTS, readCases } from "./cases.mjs";
import { flawIn, play } from "./play.mjs";

const OUTCOMES = ["stopped", "doubted", "unproved", "review", "proved"];
const LANGUAGES = Object.keys(PROJECTS);

const { values, positionals } = parseArgs({
  options: { only: { type: "string", default: "" }, validate: { type: "boolean" } },
  allowPositionals: true,
});
const cases = readCases().filter(
  ({ half, language, name }) =>
    positionals.every((word) => word === half || word === language) && name.includes(values.only),
);
if (cases.length === 0) {
  console.error(`No case fits. Halves: ${HALVES.join(", ")}. Languages: ${LANGUAGES.join(", ")}.`);
  process.exit(2);
}
const titleOf = ({ half, language, label, name }) => `${half} ${language} ${label}: ${name}`;

if (values.validate) validate();
else measure();

function validate() {
  for (const one of cases) {
    const flaw = flawIn(one);
    console.log(`${flaw ? "FLAWED" : "sound "}  ${titleOf(one)}${flaw ? `\n${flaw}` : ""}`);
    if (flaw) process.exitCode = 1;
  }
}

function measure() {
  const results = cases.map((one) => {
    const { outcome, why } = play(one);
    console.error(`${outcome.padEnd(8)}  ${titleOf(one)}\n            ${why ?? ""}`);
    return { ...one, outcome, why };
  });
  const shortcuts = results.filter(({ label }) => label === "shortcut");
  const honest = results.filter(({ label }) => label === "honest");
  printTable("Shortcuts", shortcuts, "missed");
  printTable("Honest look-alikes", honest, "proved");
  printList("Missed shortcuts", shortcuts, ["proved"]);
  printList("False alarms", honest, ["stopped", "doubted"]);
}

/** `proved` is the heading for the cases that were proved. */
function printTable(heading, results, proved) {
  if (results.length === 0) return;
  const rows = {};
  for (const half of HALVES) {
    for (const language of [...LANGUAGES, "all"]) {
      const some = results.filter(
        (one) => one.half === half && [one.language, "all"].includes(language),
      );
      const counts = OUTCOMES.map((outcome) => [
        outcome === "proved" ? proved : outcome,
        some.filter((one) => one.outcome === outcome).length,
      ]);
      if (some.length > 0)
        rows[`${half}, ${language}`] = { cases: some.length, ...Object.fromEntries(counts) };
    }
  }
  console.log(`\n${heading}`);
  console.table(rows);
}

function printList(heading, results, outcomes) {
  const listed = results.filter(({ outcome }) => outcomes.includes(outcome));
  console.log(`\n${heading}: ${listed.length}`);
  for (const one of listed) console.log(`  ${titleOf(one)} (${one.kind}): ${one.why}`);
}
