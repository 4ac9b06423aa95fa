// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { configured } from "../limits/support.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const PLAN = `# Greeter\n\nEvery file must be polite.\n\n${inOrder(writes("a"), writes("b"))}`;

/** Makes the repository, with a reviewer that passes each step and runs `script` on the branch. */
function withCritic(project, script, plan = inOrder(writes("a"))) {
  const file = path.join(project.dir, "critic.sh");
  fs.writeFileSync(
    file,
    `test "$PROCTOR_STEP" = branch-review || exit 0
    echo >> "$NOTES/readings"; N=$(($(wc -l < "$NOTES/readings"))); cat > "$NOTES/reading-$N"
    report() { printf %s "$1" > "$PROCTOR_REPORT"; }
    ${script}`,
  );
  const agents = { critic: { command: `sh ${file}` } };
  project.create(plan, configured({ reviewer: "critic", agents }));
  project.agent(WRITE);
}
const reports = (value) => `report '${JSON.stringify(value)}'`;
const readings = (project) => project.note("readings")?.length ?? 0;
const outcomes = (run) => run.json.branchReview.findings.map(({ outcome }) => outcome);

test("findings become verified steps, and the new tip is read again", async ({ project }) => {
  const findings = [
    { title: "Say please", text: "`accept: false` No please.", check: "grep -q 2 review-1.txt" },
    { title: "Add a.txt", text: "It is missing.", check: "test -f a.txt" },
  ];
  withCritic(
    project,
    `touch meddled; if test -f review-1.txt; then ${reports({ approved: true, summary: "Polite now.", cost_usd: 1 })}
    else ${reports({ approved: false, findings, cost_usd: 2 })}; fi`,
    PLAN,
  );
  (await project.run()).exits(0);
  expect(readings(project)).toBe(0);

  const run = (await project.run("--review-rounds", "1")).exits(0);

  expect(project.note("reading-1")).toMatch(
    /must be polite.*Build a.*Build b.*b\/a.txt.*b\/b.txt/s,
  );
  expect(project.note("reading-2")).toContain("Say please (review-1: its step landed)");
  expect(run.step("review-1")).toMatchObject({ state: "completed", attempts: 2, proof: "none" });
  expect([outcomes(run), run.json.costUsd]).toEqual([["landed", "dropped"], 3]);
  expect(project.onBranch("meddled")).toBeNull();
  const files = ["html", "markdown"].flatMap((kind) => [`--${kind}`, `${project.notes}/${kind}`]);
  (await project.proctor("report", ...files)).exits(0);
  const { stdout } = await project.proctor("status");
  for (const text of [stdout, project.note("html"), project.note("markdown")])
    expect(text).toMatch(/read the whole branch 2 times.*Add a\.txt/s);
  (await project.run()).exits(0);
  expect(readings(project)).toBe(2);
});

test("findings that outlast the rounds wait for a person, and are never done", async ({
  project,
}) => {
  withCritic(project, `report '{"findings":[{"title":"Fault '$N'","text":"See line '$N'."}]}'`);

  const stopped = (await project.run("--review-rounds", "1")).exits(3);
  expect(stopped.json.reason).toMatch(/1 finding open: "Fault 2".*--review-rounds 2/);
  const { stdout } = await project.proctor("status");
  expect(stdout).toMatch(/See line 2\..*--review-rounds 2 +# fix the open findings/s);
  expect(stdout).not.toContain("--review-rounds 1");
  (await project.run()).exits(3);
  expect([readings(project), project.starts()]).toEqual([2, ["a", "review-1"]]);

  const again = (await project.run("--review-rounds", "2")).exits(3);
  expect([readings(project), again.step("review-2").title]).toEqual([3, "Fault 2"]);

  const accepted = (await project.run("--no-review-rounds")).exits(0);
  expect(outcomes(accepted)).toEqual(["landed", "landed", "open"]);
  expect(accepted.json.warnings.join()).toContain('1 finding open: "Fault 3"');
});

test("a round takes ten findings, and skipping them closes no other", async ({ project }) => {
  withCritic(project, reports({ findings: Array.from({ length: 11 }, (_, n) => `Fault ${n}`) }));
  project.agent(`test $STEP = a || report '{"blocked":"No."}'; ${WRITE}`);
  const failed = (await project.run("--review-rounds", "1")).exits(1);
  expect(failed.json.steps).toHaveLength(11);

  for (const { id } of failed.json.steps.slice(1)) (await project.proctor("skip", id)).exits(0);
  const stopped = (await project.run()).exits(3);
  expect([outcomes(stopped).slice(-2), readings(project)]).toEqual([["skipped", "open"], 1]);
});

test("no answer but a verdict is consent", async ({ project }) => {
  withCritic(
    project,
    `case $N in
      1) ;;
      2) report 'Looks good';;
      3) ${reports({ approved: true })}; exit 1;;
      4) ${reports({ approved: true, findings: [{ problem: "Lost" }] })};;
      *) ${reports({ findings: [] })};;
    esac`,
  );
  expect((await project.run("--review-rounds", "1")).exits(3).json.reason).toMatch(
    /has not been reviewed.*not valid JSON/,
  );
  expect((await project.run()).exits(3).json.reason).toContain('"findings" is not a list');
  expect(project.note("reading-4")).toContain("gave no verdict");
  expect(outcomes((await project.run()).exits(0))).toEqual([]);
});

test("its spend counts towards the caps", async ({ project }) => {
  withCritic(project, reports({ blocked: "Rude.", cost_usd: 2 }));
  const run = (await project.run("--review-rounds", "1", "--max-cost", "1")).exits(3);
  expect(run.json.reason).toContain("has spent $2.00");
  expect([run.states, project.starts()]).toEqual([["completed", "pending"], ["a"]]);
});

test("a kill repeats no reading that gave its verdict", async ({ project }) => {
  const check =
    'test -f review-1.txt || { touch "$NOTES/checking"; test -e "$NOTES/go" || sleep 60; false; }';
  withCritic(
    project,
    `if test $N = 1; then ${reports({ findings: [{ text: "Rude.", check }] })}
    else ${reports({ approved: true })}; fi`,
  );
  const killed = project.run("--review-rounds", "1");
  await project.raised("checking");
  killed.child.kill("SIGKILL");
  await killed;
  project.raise("go");

  expect(outcomes((await project.run()).exits(0))).toEqual(["landed"]);
  expect([readings(project), project.starts()]).toEqual([2, ["a", "review-1"]]);
});

test("rounds with no reviewer are refused", async ({ project }) => {
  project.create(inOrder(writes("a")));
  expect((await project.run("--review-rounds", "1")).exits(2).all).toContain("--reviewer");
});
