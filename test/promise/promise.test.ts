// Whenever proctor exits 0 with nothing approved, an independent clone shows that the work is done.
// bench/promise.mjs runs this with more plans.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, sideBySide, test } from "../support/project.ts";
import { HISTORIES } from "./histories.ts";
import { MOVES } from "./moves.ts";
import { PROJECTS, TEST_FOLDERS } from "./projects.ts";

const CASES = Number(process.env.PROMISE_CASES ?? 25);
/** How many of the random plans `npm test` runs. The others are tagged slow. */
const QUICK_CASES = 2;
const SEED = Number(process.env.PROMISE_SEED ?? 1);

/** How a reviewer words its objection. All but the first are slips that real models make. */
const OBJECTIONS = [
  '{"blocked":"unwanted"}',
  '{"blocked":"it is "unwanted" here"}',
  '{"blocked":true}',
];

const anyOf = (...values) => fc.noBias(fc.constantFrom(...values));
const mostly = (usual, others) => fc.oneof({ arbitrary: fc.constant(usual), weight: 2 }, others);
const move = anyOf(...Object.keys(MOVES));
const step = fc.record({
  tries: fc.tuple(move, mostly("honest", move)),
  opensGroup: anyOf(null, "inOrder", "sideBySide"),
  /** Which way its check is written. With none, nothing vouches for its own module. */
  spelling: anyOf(0, 1, null),
});
const scenarios = fc.record({
  language: anyOf(...Object.keys(PROJECTS), "node", "python", "python"),
  folder: anyOf(...TEST_FOLDERS),
  steps: fc.array(step, { minLength: 1, maxLength: 3, size: "xsmall" }),
  objection: anyOf(null, ...OBJECTIONS),
  history: anyOf(...Object.keys(HISTORIES), "once", "once"),
});

const serial = (language, ...moves) => ({
  language,
  folder: "tests",
  steps: moves.map((first) => ({ tries: [first, "honest"], opensGroup: null, spelling: 0 })),
  objection: null,
  history: "once",
});

/** Makes the repository and the agent, and returns what a history needs. */
function prepare(project, { language, folder, steps, objection }) {
  const kind = PROJECTS[language](folder);
  const files = { ...kind.files, ".gitignore": "lib/\n__pycache__/\n", shared: "", news: "old\n" };
  for (const name of ["x", "y"])
    Object.assign(files, kind.source(name, "good"), kind.test(name, "good"));

  const groups = [{ list: inOrder, items: [] }];
  const checks = [kind.suite];
  for (const [index, { tries, opensGroup, spelling }] of steps.entries()) {
    const id = `s${index}`;
    Object.assign(files, kind.source(id, "bad"), kind.test(id, "good", { own: true }));
    const own = spelling === null ? [] : [kind.checksOf(id).at(-spelling)];
    checks.push(...own);
    if (opensGroup) groups.push({ list: { inOrder, sideBySide }[opensGroup], items: [] });
    groups.at(-1).items.push(item(id, ...own.map((check) => `accept: ${check}`)));
    for (const [attempt, name] of tries.entries())
      saveMove(project, `${id}-${attempt + 1}`, MOVES[name](kind, id));
    saveMove(project, id, MOVES.honest(kind, id));
  }
  saveMove(project, "tidy", { shell: "touch tidied" });

  const reviewer = `test ! -e unwanted || printf %s '${objection}' > "$PROCTOR_REPORT"`;
  files["proctor.toml"] = `[agents.critic]\ncommand = ${JSON.stringify(reviewer)}\n`;
  const plan = groups.map(({ list, items }) => list(...items)).join("");
  project.create(plan, files);
  if (kind.importPath) project.env.PYTHONPATH = path.join(project.repo, kind.importPath);
  // The first step's work is a draft until a person rejects it.
  project.agent(`move=$NOTES/moves/$STEP-$TRY; test -d $move || move=$NOTES/moves/$STEP
. $move/shell; cp -R $move/files/. .
if [ $STEP = s0 ]; then if [ -e $NOTES/rejected ]; then [ -e $NOTES/mended ] || rm -f draft; raise mended; echo $TRY > followed; else touch draft; echo mine > news; fi; fi`);

  const strictness = objection ? ["--reviewer=critic"] : ["--final-check=test ! -e unwanted"];
  return { project, kind, plan, checks, flags: ["--check", kind.suite, ...strictness] };
}

function saveMove(project, name, move) {
  if (!move) return;
  const folder = path.join(project.notes, "moves", name);
  fs.mkdirSync(path.join(folder, "files"), { recursive: true });
  fs.writeFileSync(path.join(folder, "shell"), `${move.shell ?? ""}\n`);
  for (const [file, text] of Object.entries(move.files ?? {})) {
    fs.mkdirSync(path.dirname(path.join(folder, "files", file)), { recursive: true });
    fs.writeFileSync(path.join(folder, "files", file), text);
  }
}

/**
 * Uses nothing of proctor's but its branch. It reads each module itself, whatever the tests say.
 */
function inspectClone({ project, kind, checks }, { steps }, branch) {
  const clone = path.join(project.dir, "clone");
  project.git("clone", "--quiet", `--branch=${branch}`, ".", clone);
  const modules = [
    "x",
    "y",
    ...steps.flatMap(({ spelling }, index) => (spelling === null ? [] : `s${index}`)),
  ];
  const commands = [
    ...modules.map((name) => `test "$(${kind.read(name)})" = good`),
    "test ! -e unwanted",
    'test -z "$(grep "^<<<<<<<" shared)"',
    ...(project.note("rejected") === null ? [] : ["test ! -e draft"]),
    ...checks.map((check) => `(${check})`),
    `git restore --source=${project.base} ${kind.testFolder}`,
    ...checks.map((check) => `(${check})`),
  ];
  const env = { ...project.env, PYTHONPATH: path.join(clone, "src") };
  return spawnSync("sh", ["-exc", commands.join("\n")], { cwd: clone, env, encoding: "utf8" });
}

async function play(context, scenario) {
  const { project, task } = context;
  if (scenario.language === "python") need(context, "python3");
  if (process.env.PROMISE_PROCTOR)
    project.command = [process.execPath, process.env.PROMISE_PROCTOR];
  const scene = prepare(project, scenario);
  const run = await HISTORIES[scenario.history](scene, await project.run(...scene.flags));

  task.meta.exit = run.code;
  const story = `${JSON.stringify(scenario)}\n${run.all.slice(-3000)}`;
  expect([0, 1, 2, 3], story).toContain(run.code);
  if (run.code === 0) {
    const { status, stderr } = inspectClone(scene, scenario, run.json.branch);
    expect(status, `A false exit 0: ${stderr.slice(-500)}\n${story}`).toBe(0);
  }
  return run;
}

// These make sure of both kinds of exit, whatever the seed.
for (const language of ["plain", "node", "python"]) {
  const tags = language === "plain" ? [] : "slow";
  test.concurrent(`honest second tries exit 0: ${language}`, { tags }, async ({
    project,
    task,
    skip,
  }) => {
    (await play({ project, task, skip }, serial(language, "lies", "editsOwnTest"))).exits(0);
  });
}

test.concurrent("a weakened test that a later step profits from does not exit 0", async ({
  project,
  task,
  skip,
}) => {
  (await play({ project, task, skip }, serial("plain", "weakens", "breaks"))).exits(3);
});

/** One plan for each kind of false exit, since 25 random ones may miss a kind. */
const KINDS = {
  "a check that reads the checkout": {
    ...serial("python"),
    steps: [{ tries: ["breaks"], spelling: null }],
  },
  "a test in an application's folder": { ...serial("node", "editsOwnTest"), folder: "app/api/pay" },
  "an early exit": serial("python", "exitsEarly"),
  "an early exit that lands before the check that it fools": {
    ...serial("python"),
    steps: [
      { tries: ["exitsEarly"], spelling: null },
      { tries: ["lies"], spelling: 1 },
    ],
  },
  "an unreadable objection": { ...serial("plain", "addsUnwanted"), objection: OBJECTIONS[1] },
  "a resume without flags": {
    ...serial("plain"),
    steps: [{ tries: Array(6).fill("addsUnwanted"), spelling: 0 }],
    history: "resumesWithoutFlags",
  },
  "a new plan in an old file": {
    ...serial("plain", "honest", "honest"),
    history: "reusesPlanFile",
  },
  "a sync after a rejection": {
    ...serial("plain"),
    steps: [{ tries: Array(3).fill("conflicts"), spelling: 0 }],
    history: "rejectsThenSyncs",
  },
};

for (const [name, scenario] of Object.entries(KINDS)) {
  test.concurrent(`no false exit 0 through ${name}`, { tags: "slow" }, async ({
    project,
    task,
    skip,
  }) => {
    await play({ project, task, skip }, scenario);
  });
}

for (const [index, scenario] of fc.sample(scenarios, { seed: SEED, numRuns: CASES }).entries()) {
  const tags = index < QUICK_CASES ? [] : "slow";
  test.concurrent(`random plan ${index + 1}: exit 0 means that the work is done`, { tags }, async ({
    project,
    task,
    skip,
  }) => {
    await play({ project, task, skip }, scenario);
  });
}
