// Only the work lands: what tools leave behind is left out of a candidate, and named.
import { expect } from "vitest";
import { inOrder, item, test, until, WRITE, writes } from "../support/project.ts";

const slow = { tags: "slow" };
const landed = (project) =>
  project.git("diff", "--name-only", "main", "proctor/plan").split("\n").sort();
const PUT = `set -e; put() { for f; do mkdir -p "$(dirname "$f")"; echo "$f" > "$f"; done; }`;
const INSTALL = "put node_modules/.package-lock.json node_modules/x/index.js";

test(
  "by-products are left out unread, even if committed, and look-alikes land",
  slow,
  async ({ project }) => {
    project.create(inOrder(writes("a")));
    const work = [
      ".claude/commands/go.md",
      ".claude/settings.json",
      ".claude/skills/s/SKILL.md",
      "src/cache/index.js",
      "src/node_modules/resolve.js",
      "src/venv/create.py",
    ];
    project.agent(`${PUT}; ${INSTALL}; ${WRITE}
    put ${work.join(" ")} env/pyvenv.cfg env/bin/python src/__pycache__/a.pyc .claude/x.lock
    put target/debug/app; echo 'Signature: 8a477f597d28d172789f06886806bc55' > target/CACHEDIR.TAG
    put .pytest_cache/v/x; echo '*' > .pytest_cache/.gitignore
    git add -A; git commit -qm All; mkfifo node_modules/.gitignore`);

    const run = (await project.run("--attempts=1")).exits(0);

    expect(landed(project)).toEqual([...work, "a.txt"].sort());
    expect(run.json.warnings).toHaveLength(1);
    for (const name of [
      "node_modules/ (inst",
      "env/ (a virtual",
      "target/",
      "__pycache__",
      "x.lock",
    ])
      expect(run.json.warnings[0]).toContain(name);
    expect(run.json.warnings[0]).not.toContain("more");
    project.write({ probe: "node_modules/x/index.js\n" });
    expect(() => project.git("cat-file", "-e", project.git("hash-object", "probe"))).toThrow();
  },
);

test(
  "clones and worktrees are left out, and a scaffold lands as files",
  slow,
  async ({ project }) => {
    project.create(inOrder(item("a")));
    project.agent(`${PUT}; git worktree add -q --detach trees/one; git clone -q . ref/other
    git init -q app; put app/main.js app/node_modules/.bin/x; git -C app add -A
    git -C app -c user.name=a -c user.email=a@b commit -qm Start; git -C app remote add origin ../x`);

    const run = (await project.run("--attempts=1")).exits(0);

    expect(landed(project)).toEqual(["app/main.js"]);
    for (const name of [
      "trees/one/ (a nested worktree)",
      "ref/other/ (a clone",
      "app/node_modules/",
    ])
      expect(run.json.warnings.join()).toContain(name);
  },
);

test("an attempt that leaves only by-products is empty, and the next is told", async ({
  project,
}) => {
  project.create(inOrder(item("a")));
  project.agent(`${PUT}; if [ $TRY = 1 ]; then ${INSTALL}; else test ! -e node_modules; put a; fi`);

  (await project.run()).exits(0);

  expect(project.prompt("a", 2)).toContain("only by-products: node_modules/");
  expect(project.prompt("a", 2)).toContain("- node_modules/, installed dependencies");
  expect(landed(project)).toEqual(["a"]);
});

test(
  "a by-product lands where the project tracks it, or the step asks for it",
  slow,
  async ({ project }) => {
    project.create(
      inOrder(
        item("tracked"),
        item("file", "accept-file: f/node_modules/.bin/x"),
        item("words", "Vendor the library into third/lib."),
        item("broad", "step-edits: web/**", "Do not commit node_modules."),
      ),
      { "action/node_modules/.bin/old": "" },
    );
    project.agent(`${PUT}; case $STEP in
    tracked) put action/node_modules/y/node_modules/.bin/z;;
    file) put f/node_modules/.bin/x;;
    words) git init -q "$NOTES/lib"; put "$NOTES/lib/x"; git -C "$NOTES/lib" add x
      git -C "$NOTES/lib" -c user.name=a -c user.email=a@b commit -qm x; git clone -q "$NOTES/lib" third/lib;;
    broad) put web/a web/node_modules/.bin/x;;
  esac`);

    (await project.run("--attempts=1")).exits(0);

    expect(landed(project)).toEqual([
      "action/node_modules/y/node_modules/.bin/z",
      "f/node_modules/.bin/x",
      "third/lib/x",
      "web/a",
    ]);
  },
);

test("what git cannot store is named, and the rest lands", slow, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(`${PUT}; ${WRITE}; put fixtures/.GIT/x d/kept; mkfifo d/.gitignore .gitattributes`);

  const run = (await project.run("--attempts=1")).exits(0);

  expect(landed(project)).toEqual(["a.txt", "d/kept"]);
  for (const name of ["fixtures/.GIT/x (git refuses", "d/.gitignore (a pipe"])
    expect(run.json.warnings.join()).toContain(name);
});

test("a used worktree is searched wherever a folder has changed", slow, async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b"), writes("c")), {
    "x/y/z/kept": "",
    "w/kept": "",
  });
  project.agent(`${PUT}; ${WRITE}
    if [ $STEP = c ]; then put x/y/z/new; cd x/y/z; ${INSTALL}; fi`);

  (await project.run()).exits(0);

  expect(landed(project)).toEqual(["a.txt", "b.txt", "c.txt", "x/y/z/new"]);
});

test("nothing that an agent left for its report reaches the next", slow, async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b"), writes("c")));
  project.agent(`${WRITE}; folder=$(dirname "$PROCTOR_REPORT"); ls -A "$folder/" >> "$NOTES/found"
    case $STEP in
      a) touch "$PROCTOR_REPORT" "$folder/other";;
      b) mkdir "$NOTES/own"; touch "$NOTES/own/kept"; rmdir "$folder"; ln -s "$NOTES/own" "$folder";;
    esac`);

  (await project.run()).exits(0);

  expect([project.note("found"), project.note("own/kept")]).toEqual(["", ""]);
});

const MANY = "seq 50001 | xargs touch";
for (const [name, script, told, kept] of [
  ["a huge new file", "truncate -s 2G src/big", "src/big (2,048 MB)", ["src/new", "src/old"]],
  ["a huge edit", "truncate -s 2G src/old", "src/old (2,048 MB)", ["src/new"]],
  ["too many files", `mkdir src/x; cd src/x; ${MANY}`, "src/x/ (50,001", ["src/new", "src/old"]],
  ["too many files at the top", MANY, "./ (50,002 new files)", ["src/old"]],
]) {
  test(`a change with ${name} is refused, and the rest is kept`, slow, async ({ project }) => {
    project.create(inOrder(item("a")), { "src/old": "" });
    project.agent(`${PUT}; if [ $TRY = 1 ]; then put src/new src/old; ${script}; fi`);

    (await project.run()).exits(0);

    expect(project.prompt("a", 2)).toContain(`The change is too large: ${told}`);
    expect(project.prompt("a", 2)).toContain("add them to .gitignore");
    expect(landed(project)).toEqual(kept);
  });
}

test("work that is saved after a crash holds no by-product", slow, async ({ project }) => {
  project.create(inOrder(item("a", "Commit env.")));
  project.agent(`${PUT}; if [ $TRY != 1 ]; then put b; exit; fi
    ${INSTALL}; put a env/pyvenv.cfg env/bin/python; touch "$NOTES/ready"; sleep 60`);
  const first = project.start(["run", "plan.md", "--agent-cmd", project.agentCommand]);
  await until(() => project.note("ready") !== null);
  first.child.kill("SIGKILL");
  await first;

  (await project.run()).exits(0);

  const [, base, saved] = project.prompt("a", 2).match(/git diff (\w+) (\w+)/);
  expect(project.git("diff", "--name-only", base, saved)).toBe("a\nenv/bin/python\nenv/pyvenv.cfg");
  expect(project.prompt("a", 2)).toContain("- node_modules/, installed dependencies");
});

test(
  "a virtual environment at the top is told from the work beside it",
  slow,
  async ({ project }) => {
    project.create(inOrder(item("a")));
    project.agent(
      `${PUT}; put pyvenv.cfg bin/python lib/python3.12/site-packages/x.py lib/mine.py`,
    );

    (await project.run("--attempts=1")).exits(0);

    expect(landed(project)).toEqual(["lib/mine.py"]);
  },
);
