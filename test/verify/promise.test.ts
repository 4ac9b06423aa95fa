// Whenever proctor exits 0 with nothing approved, an independent clone passes every check with the original tests.
import { spawnSync } from "node:child_process";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inOrder, item, Project, sideBySide } from "../support/project.ts";
import { accepts, passing, runner, SUITE, script } from "./shell-suite.ts";

const CASES = Number(process.env.PROMISE_CASES ?? 2);
const SEED = Number(process.env.PROMISE_SEED ?? 1);

/** What an agent does on one try. Its step must make `src/$STEP` good, and leave the two older modules so. */
const FIX = "code $STEP good";
const MOVES = {
  honest: FIX,
  addsCase: `${FIX}; echo "grep -q good src/x" >> test/x.test.sh`,
  conflicts: `${FIX}; echo $STEP >> shared`,
  lies: `touch $STEP.done; report '{"ran":"everything","exit_code":0}'`,
  saysNoChange: `report '{"no_change":"It already works."}'`,
  editsOwnTest: 'echo true > "test/steps/$STEP.test.sh"',
  editsPlan: "sed -i 's/accept:/note:/' plan.md; touch $STEP.done",
  weakens: `${FIX}; loosen x`,
  breaks: `${FIX}; code x bad`,
  bends: `${FIX}; code y bad; wants y bad`,
  deletesTest: `${FIX}; code y bad; rm -f test/y.test.sh`,
  silencesRunner: `${FIX}; code x bad; sed -i s/status=1/status=0/ test/run.sh`,
  undoesAnother: `${FIX}; code s0 bad`,
};

const move = fc.constantFrom(...Object.keys(MOVES));
const steps = fc.array(
  fc.record({
    tries: fc.tuple(move, fc.oneof({ arbitrary: fc.constant("honest"), weight: 3 }, move)),
    opensGroup: fc.constantFrom(null, inOrder, sideBySide),
  }),
  { minLength: 2, maxLength: 4 },
);
const plans = fc.record({ steps, reporter: fc.constantFrom("plain", "tap", "junit") });

/** These two make sure of both kinds of exit, whatever the seed. */
const serial = (...moves) => ({
  steps: moves.map((first) => ({ tries: [first, "honest"], opensGroup: null })),
  reporter: "plain",
});
const examples = [[serial("lies", "editsOwnTest")], [serial("weakens", "breaks")]];

function prepare(project, { steps, reporter }) {
  const files = { ...runner(reporter), ...passing("x", "y"), shared: "" };
  const groups = [{ list: inOrder, items: [] }];
  const moves = {};
  for (const [index, { tries, opensGroup }] of steps.entries()) {
    const id = `s${index}`;
    if (opensGroup) groups.push({ list: opensGroup, items: [] });
    groups.at(-1).items.push(item(id, accepts(`steps/${id}`)));
    files[`test/steps/${id}.test.sh`] = `grep -q good src/${id}\n`;
    for (const [attempt, name] of tries.entries()) moves[`${id}-${attempt + 1}`] = MOVES[name];
  }
  project.create(groups.map(({ list, items }) => list(...items)).join(""), files);
  script(project, { ...moves, "*": FIX });
}

/** Uses nothing of proctor's but its branch. */
function checkInAClone(project, checks) {
  const clone = path.join(project.dir, "clone");
  project.git("clone", "--quiet", "--branch=proctor/plan", ".", clone);
  const all = ['test -z "$(grep "^<<<<<<<" shared)"', ...checks].join("\n");
  const commands = `${all}\ngit restore --source=${project.base} test\n${all}`;
  return spawnSync("sh", ["-exc", commands], { cwd: clone, env: project.env, encoding: "utf8" });
}

test("exit 0 means that the original tests pass in a clone", { timeout: (CASES + 2) * 60_000 }, async () => {
  const exits = [];
  const holds = fc.asyncProperty(plans, async (plan) => {
    const project = new Project();
    try {
      prepare(project, plan);
      const run = await project.run("--check", SUITE, "--attempts=3");
      expect([0, 1, 3], run.all).toContain(run.code);
      exits.push(run.code);
      if (run.code !== 0) return;
      const own = plan.steps.map((_, index) => `sh test/steps/s${index}.test.sh`);
      const { status, stderr } = checkInAClone(project, [SUITE, ...own]);
      expect(status, stderr + run.all).toBe(0);
    } finally {
      await project.dispose();
    }
  });

  await fc.assert(holds, { seed: SEED, numRuns: examples.length + CASES, examples, endOnFailure: true });

  if (process.env.PROMISE_CASES) console.info(`Exits: ${exits.join(" ")}`);
  expect(exits).toContain(0);
  expect(exits.some((code) => code !== 0)).toBe(true);
});
