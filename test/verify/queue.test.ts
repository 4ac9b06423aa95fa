import { expect } from "vitest";
import { inOrder, item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

/** For checks, which lack the agent's `wait_for`. */
const waitFor = (flag) =>
  `for _ in $(seq 1200); do test -e "$NOTES/${flag}" && break; sleep 0.05; done`;
const lines = (text) => text.trim().split("\n");

test("candidates are verified side by side, each on those ahead, and restacked when one ahead fails", async ({
  project,
}) => {
  // Each agent returns once the one before it is being checked, and the head's check lasts until
  // the last one's begins.
  const suite = `files=$(echo *.txt | sed 's/.txt//g; s/ //g'); echo "$files" >> "$NOTES/suite"; touch "$NOTES/saw-$files"
    test ! -f a.txt || { ${waitFor("saw-abc")}; exit 1; }`;
  project.create(sideBySide(item("a"), item("b"), item("c")));
  project.agent(`case $STEP in b) wait_for saw-a;; c) wait_for saw-ab;; esac; ${WRITE}`);

  const run = (await project.run("--check", suite, "--attempts", "1")).exits(1);

  expect(run.states).toEqual(["failed", "completed", "completed"]);
  const seen = lines(project.note("suite"));
  expect(seen.slice(0, 4)).toEqual(["*", "a", "ab", "abc"]);
  expect(seen.slice(4).sort()).toEqual(["a", "b", "bc"]);
  expect(project.git("log", "--format=%s", "main..proctor/plan")).toBe("Build c\nBuild b");
  expect(project.onBranch("a.txt")).toBeNull();

  const log = (await project.proctor("log", "a")).exits(0).stdout;
  const [, ref] = log.match(/Its work is kept as (\S+)\./);
  expect(project.onBranch("a.txt", ref)).toBe("1");
});

test("agents run ahead of a slow queue by 16 candidates and no further", { tags: "slow" }, async ({
  project,
}) => {
  const ids = Array.from({ length: 22 }, (_, index) => `s${index + 1}`);
  project.create(sideBySide(...ids.map((id) => item(id))));
  project.agent(`ls | grep -c txt > "$NOTES/landed-before-$STEP"; ${WRITE}`);

  (
    await project.run(
      "--jobs=1",
      "--check",
      `test ! -f s1.txt || { ${waitFor("landed-before-s17")}; }`,
    )
  ).exits(0);

  const leads = ids.map((id, started) => started - Number(project.note(`landed-before-${id}`)));
  expect(Math.max(...leads)).toBe(16);
});

test("a check that fails only in company is run again alone, and nobody is blamed", {
  tags: "slow",
}, async ({ project }) => {
  const port = `test -f a.txt || exit 0
    mkdir "$NOTES/port" || { touch "$NOTES/clash"; exit 1; }
    touch "$NOTES/bound"; ${waitFor("clash")}; rmdir "$NOTES/port"`;
  project.create(sideBySide(item("a"), item("b")));
  project.agent(`test $STEP = a || wait_for bound; ${WRITE}`);

  const run = (await project.run("--check", port)).exits(0);

  expect(project.note("clash")).toBe("");
  expect(run.json.steps.map(({ attempts }) => attempts)).toEqual([1, 1]);
});

test("--verify-jobs 1 keeps checks apart, and --final-check runs once, on the tip", {
  tags: "slow",
}, async ({ project }) => {
  const logged = (name) =>
    `echo begin >> "$NOTES/turns"; git status; echo end >> "$NOTES/turns" # ${name}`;
  project.create(
    sideBySide(
      ...["a", "b"].map((id) => item(id, `accept: ${logged(id)}`, `accept: ${logged(id + id)}`)),
    ),
  );
  project.agent(WRITE);

  const run = (
    await project.run("--verify-jobs=1", "--final-check", 'git rev-parse HEAD >> "$NOTES/final"')
  ).exits(0);

  expect(project.note("turns")).toMatch(/^(begin\nend\n){8,}$/);
  expect(project.note("final")).toBe(`${run.json.tip}\n`);
});

test("work that breaks a step which landed meanwhile goes back with the failure, both changes in hand", async ({
  project,
}) => {
  project.create(
    sideBySide(
      item("caller", 'accept: cat "$(cat uses)"'),
      item("rename", "accept: test -f renamed"),
    ),
    {
      helper: "help\n",
    },
  );
  project.agent(`case $STEP$TRY in
    caller1) wait_for renaming; echo helper > uses;;
    rename1) raise renaming; wait_for landed; mv helper renamed;;
    rename2) ls > "$NOTES/found"; echo renamed > uses;;
  esac`);

  const running = project.run();
  await until(() => running.output.stderr.includes("caller landed"));
  project.raise("landed");
  const run = (await running).exits(0);

  expect(project.prompt("rename", 2)).toMatch(
    /\(caller\): uses.*landed meanwhile.*helper: No such file/s,
  );
  expect(lines(project.note("found"))).toEqual(["plan.md", "renamed", "uses"]);
  expect(project.git("rev-parse", "proctor/plan^")).toBe(run.step("caller").commit);
});

test("no conflict marker lands, though text that only resembles one does", async ({ project }) => {
  const marked = "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n";
  project.create(
    sideBySide(
      item("whole"),
      item("crlf"),
      item("remnant"),
      item("lookalike"),
      item("fixture", "step-edits: samples"),
    ),
    { "guide.md": marked, "moved.md": `Moved\n${marked}` },
  );
  project.agent(`case $STEP in
    whole) cp guide.md code; echo more >> code;;
    crlf) printf 'x\\r\\n>>>>>>> Stashed changes\\r\\n' > windows;;
    remnant) printf '1\\n||||||| base\\n0\\n' > diff3;;
    lookalike) printf 'Heading\\n=======\\n' >> guide.md; mv moved.md elsewhere.md;;
    fixture) mkdir samples; cp guide.md samples/conflict;;
  esac`);

  const run = (await project.run("--attempts", "1")).exits(1);

  expect(run.json.steps.map(({ reason }) => reason)).toEqual([
    ...["code", "windows", "diff3"].map((file) => `It leaves conflict markers in ${file}.`),
    null,
    null,
  ]);
  expect(run.states.slice(3)).toEqual(["completed", "completed"]);
});

test("an edit to the user's checkout is reported though it was committed, and the user's own edits survive", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")), { "a.txt": "old\n" });
  project.write({ "a.txt": "mine\n" });
  project.agent(`${WRITE}; cd ${project.repo}; touch stray; git add stray; git commit -qm Stray`);

  const run = (await project.run()).exits(0);

  expect(run.json.warnings.at(-1)).toContain("Your checkout changed while the run was up: stray.");
  expect(project.git("status", "--porcelain")).toBe(" M a.txt");
  expect(project.git("diff")).toContain("+mine");
});

test("an agent's own commits count, a passed step is never repeated, and one that loops is stopped", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("commits"), writes("noisy"), writes("loops")));
  project.agent(`case $STEP in
    commits) ${WRITE}; git mv plan.md done.md; git add .; git commit -qm "My own";;
    noisy) test -f commits.txt || exit 1; echo "ERROR: stream disconnected, reconnecting 1/5" >&2; ${WRITE};;
    loops) echo same > wrong;;
  esac`);

  const run = (await project.run("--attempts", "20")).exits(1);

  expect(project.starts()).toEqual(["commits", "noisy", "loops", "loops", "loops"]);
  expect(run.step("loops").reason).toContain("The last 3 attempts");
  expect(project.git("log", "--format=%s", "main..proctor/plan")).toBe(
    "Build noisy\nBuild commits",
  );
  expect(project.onBranch("plan.md")).toContain("Build loops");
});

test("a breaker in a batch is told all that it broke, and is refused again until it mends that", {
  tags: "slow",
}, async ({ project }) => {
  const early = ["a", "b", "c", "d", "e", "f", "g"];
  const late = ["x", "breaker", "y"];
  const plan = sideBySide(
    ...late.map((id) => writes(id)),
    ...early.map((id) => item(id, `accept: test -f ${id}.txt${id < "c" ? " -a ! -f bad" : ""}`)),
  );
  project.create(plan);
  project.agent(`case $STEP$TRY in
    x1|y1) wait_for landed;;
    breaker1) wait_for landed; touch bad;;
    breaker3) rm bad;;
  esac; ${WRITE}`);

  const running = project.run("--jobs=10");
  await until(() => early.every((id) => running.output.stderr.includes(` ${id} landed`)));
  project.raise("landed");
  const run = (await running).exits(0);

  for (const attempt of [2, 3]) {
    const prompt = project.prompt("breaker", attempt);
    expect(prompt).toMatch(/landed meanwhile.* 1 other check failed too/);
    for (const id of ["a", "b"]) expect(prompt).toContain(`test -f ${id}.txt -a ! -f bad`);
  }
  expect(late.map((id) => run.step(id).attempts)).toEqual([1, 3, 1]);
  expect(project.git("log", "--format=%s", "proctor/plan", "--", "bad")).toBe("");
});
