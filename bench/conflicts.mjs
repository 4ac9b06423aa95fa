// node bench/conflicts.mjs [STEPS], after `npm run build`: how many agent starts it takes to land
// parallel steps that each add a changelog entry and, with real npm, a dependency.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { pathOf, planOf, range, ScratchDir } from "./scratch-dir.mjs";

const TARGET = 1.1;
const steps = Number(process.argv[2] ?? 20);
if (!Number.isInteger(steps) || steps < 2) {
  console.error("Usage: node bench/conflicts.mjs [STEPS], a whole number from 2.");
  process.exit(2);
}

const AGENT = `set -e
echo "$PROCTOR_STEP" >> "$HOME/starts"
npm install --package-lock-only "./libraries/$PROCTOR_STEP"
node -e '
  const old = fs.readFileSync("CHANGELOG.md", "utf8");
  const entry = "- Use " + process.env.PROCTOR_STEP + ".\\n";
  if (!old.includes(entry)) fs.writeFileSync("CHANGELOG.md", old.replace("\\n## 1.0.0", entry + "$&"));'
echo done > "$PROCTOR_STEP.txt"`;

const ids = range(steps);
const manifest = (name) => `${JSON.stringify({ name, version: "1.0.0" }, null, 2)}\n`;
const scratch = new ScratchDir();
try {
  fs.symlinkSync(pathOf("npm"), path.join(scratch.bin, "npm"));
  const root = scratch.repository({
    "plan.md": planOf(ids, "-"),
    ".gitignore": "node_modules\n",
    ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    "CHANGELOG.md": "# Changelog\n\n## Unreleased\n\n- Start.\n\n## 1.0.0\n\n- Release.\n",
    "package.json": manifest("app"),
    ...Object.fromEntries(ids.map((id) => [`libraries/${id}/package.json`, manifest(id)])),
  });
  await scratch.start("npm", ["install", "--package-lock-only"], { cwd: root }).ended;
  scratch.git(root, "add", "--all");
  scratch.git(root, "commit", "--message=Lock");

  // Every agent starts from the base, so every step but the first conflicts in all three files.
  // Set-up runs `npm ci` on each commit that is checked, which fails on a stale lockfile.
  const args = ["run", "plan.md", "--agent-cmd", AGENT, "--jobs", String(steps)];
  const seconds = await scratch.proctor(args, { cwd: root }).ended;

  const landed = (file) => scratch.git(root, "show", `proctor/plan:${file}`);
  const { packages } = JSON.parse(landed("package-lock.json"));
  const changelog = landed("CHANGELOG.md");
  for (const id of ids) {
    assert.ok(packages[""].dependencies[id] && packages[`node_modules/${id}`], `${id} is locked`);
    assert.equal(changelog.split(`- Use ${id}.`).length, 2, `${id} is in the changelog once`);
  }
  const starts = fs
    .readFileSync(path.join(scratch.dir, "starts"), "utf8")
    .trim()
    .split("\n").length;
  console.log(
    `${steps} steps landed with ${starts} agent starts, in ${seconds.toFixed(0)} s: ` +
      `${(starts / steps).toFixed(2)} a step, against a target of at most ${TARGET}.`,
  );
  process.exitCode = starts / steps <= TARGET ? 0 : 1;
} finally {
  await scratch.close();
}
