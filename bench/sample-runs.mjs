// Sample runs for benchmarks and screenshots of the dashboard and `proctor watch`. To start one by
// hand: `node bench/sample-runs.mjs busy|huge DIR`.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const PROCTOR = fileURLToPath(new URL("../dist/proctor.cjs", import.meta.url));

const step = (id, title, more = `\`accept: test -f src/${id}.js\``) =>
  `${title} \`step-id: ${id}\` ${more}`;
const group = (title, marker, steps) =>
  `## ${title}\n\n${steps.map((text) => `${marker} ${text}\n`).join("")}\n`;

const BUSY_PLAN = [
  group("Foundations", "1.", [
    step("schema", "Add the invoices table"),
    step("money", "Keep amounts in whole cents"),
  ]),
  group("Features", "-", [
    step("totals", "Total an invoice, with discounts"),
    step("rounding", "Round tax for each line"),
    step("currency", "Convert between currencies"),
    step("pdf", "Render an invoice as PDF", "`accept: sh tests/pdf.sh`"),
    step("reminders", "Send reminders for late invoices"),
    step("notes", "Describe the API", ""),
    step("migrate", "Move old invoices over [approval]"),
    step("export", "Export to CSV"),
    step("search", "Search by customer"),
    step("webhooks", "Call a webhook on payment"),
  ]),
  group("Ship", "1.", [
    step("changelog", "Write the changelog"),
    step("release", "Bump the version"),
  ]),
].join("");

/** Code with a stub in it, which gives the review a doubt to show. */
const EXPORT_SOURCE = `import { totalOf } from "./totals.js";

const COLUMNS = ["number", "customer", "issued", "total"];

/** Quotes a cell if it holds a comma, a quote or a line break. */
function cell(value) {
  const text = String(value);
  return /[",\\n]/.test(text) ? '"' + text.replaceAll('"', '""') + '"' : text;
}

export function toCsv(invoices) {
  const rows = invoices.map((one) => [one.number, one.customer, one.issued, totalOf(one)]);
  return [COLUMNS, ...rows].map((row) => row.map(cell).join(",")).join("\\r\\n");
}

export function creditNotesToCsv(notes) {
  throw new Error("not implemented");
}
`;

const BUSY_AGENT = `S=$PROCTOR_STEP; cat > /dev/null
say() { echo "$1"; sleep 0.$(( \${#S} % 5 + 2 )); }
say "Reading src/ and tests/"; say "Writing src/$S.js"
report='"cost_usd": 0.'$(( \${#S} * 7 + PROCTOR_ATTEMPT * 3 ))
test "$S$PROCTOR_ATTEMPT" = totals1 && echo "export {}" > src/total.js ||
  printf 'export function %s_(invoice) {\\n  return invoice.lines.map((line) => line.cents);\\n}\\n' "$S" > "src/$S.js"
case $S in
  rounding) echo 'exports.tax = (cents) => Math.round(cents * 0.2);' > src/tax.js; sed -i.old s/,\\ 20/,\\ 21/ tests/tax.js; rm tests/tax.js.old ;;
  currency) test "$PROCTOR_ATTEMPT" = 1 && report="$report"', "question": "Which day'"'"'s exchange rate applies: the invoice date, or the payment date?"' ;;
  export) cp "$(dirname "$0")/export.js" src; report="$report"', "summary": "Invoices and credit notes can now be exported as CSV."' ;;
  pdf) echo "// try $PROCTOR_ATTEMPT" >> src/pdf.js ;;
  search|webhooks) for n in $(seq 1 900); do echo "ok $n - $S handles case $n"; sleep 2; done ;;
esac
echo "All done, and the tests pass."; echo "{$report}" > "$PROCTOR_REPORT"`;

/**
 * Starts a small run that, within about 20 seconds, has landings, a retry, a failure, a question,
 * an approval, a test edit, a doubt and two agents at work.
 */
export function busyRun(dir) {
  const files = {
    "plan.md": BUSY_PLAN,
    "../export.js": EXPORT_SOURCE,
    "src/tax.js": "exports.tax = (cents) => Math.floor(cents * 0.2);\n",
    "tests/tax.js":
      'const { tax } = require("../src/tax.js");\n\nrequire("node:assert").equal(tax(104), 20);\n',
    "tests/pdf.sh":
      "echo 'not ok 1 - a long invoice breaks across pages'\necho '  expected 3 pages, got 1'\nexit 1\n",
  };
  return start(dir, files, BUSY_AGENT, ["--check", "sleep 0.4; node tests/tax.js"]);
}

/**
 * Starts a run of 1,000 steps in 20 groups. The step `flood` prints 50 MB and keeps running, while
 * the others land as fast as they can.
 */
export function hugeRun(dir) {
  const ids = (at) =>
    Array.from({ length: 50 }, (_, index) =>
      at === 19 && index === 0 ? "flood" : `s${at * 50 + index}`,
    );
  const groups = Array.from({ length: 20 }, (_, at) =>
    group(
      `Part ${at + 1}`,
      "-",
      ids(at).map((id) => step(id, `Build ${id}`, `\`accept-file: src/${id}.js\``)),
    ),
  );
  const agent = `mkdir -p src; echo 1 > "src/$PROCTOR_STEP.js"; echo '{"cost_usd": 0.01}' > "$PROCTOR_REPORT"
    if test "$PROCTOR_STEP" = flood; then seq -f 'line %90.0f' 530000; sleep 1700; fi`;
  return start(dir, { "plan.md": groups.join("") }, agent, []);
}

/**
 * Replaces the log of the step `flood`, of which proctor keeps only the start and the end, with its
 * full output. Returns the new size in MB.
 */
export function writeFullLog({ PROCTOR_HOME: store }) {
  const [log] = fs
    .readdirSync(store, { recursive: true })
    .filter((name) => name.endsWith("output.log"))
    .map((name) => path.join(store, name))
    .sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);
  fs.writeFileSync(
    log,
    Array.from({ length: 530_000 }, (_, at) => `line ${String(at).padStart(90)}\n`).join(""),
  );
  return Math.round(fs.statSync(log).size / 1e6);
}

function start(dir, files, agent, flags) {
  const repo = path.join(dir, "invoices");
  const home = path.join(dir, "home");
  const env = {
    PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    LANG: "C.UTF-8",
    PROCTOR_HOME: path.join(dir, "store"),
  };
  const all = {
    ...files,
    "../agent.sh": agent,
    "../home/.gitconfig": "[user]\nname = Demo\nemail = demo@example.com\n",
  };
  for (const [name, text] of Object.entries(all)) {
    fs.mkdirSync(path.dirname(path.join(repo, name)), { recursive: true });
    fs.writeFileSync(path.join(repo, name), text);
  }
  execFileSync("sh", ["-c", "git init -q -b main && git add -A && git commit -qm Start"], {
    cwd: repo,
    env,
  });
  const args = [
    PROCTOR,
    "run",
    "plan.md",
    "--wait",
    "--agent-cmd",
    `sh '${path.join(dir, "agent.sh")}'`,
    ...flags,
  ];
  return { repo, env, run: spawn(process.execPath, args, { cwd: repo, env, stdio: "ignore" }) };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [sample, dir] = process.argv.slice(2);
  const { repo, env, run } = { busy: busyRun, huge: hugeRun }[sample](path.resolve(dir));
  console.log(
    `cd ${repo}; export PROCTOR_HOME=${env.PROCTOR_HOME}\nThe run is process ${run.pid}.`,
  );
}
