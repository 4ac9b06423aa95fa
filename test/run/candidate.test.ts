// A candidate holds what its agent did: no more because of git's filters, and no less unremarked.
import { expect } from "vitest";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

/** Commits files with Windows line endings, and only then the rule that normalises them. */
function createUnnormalised(project, plan, rule) {
  project.create(plan, {
    "old.csv": "one\r\ntwo\r\n",
    'mi"xed.csv': "one\r\ntwo\n",
    "other.csv": "one\r\n",
  });
  project.write({ ".gitattributes": `*.csv ${rule}\n` });
  project.git("add", ".gitattributes");
  project.git("commit", "--quiet", "--message=Normalise line endings");
}

const landedFiles = (project) =>
  project.git("diff", "--name-only", "main", "proctor/plan").split("\n");

for (const rule of ["text eol=lf", "text eol=crlf"]) {
  test(`under ${rule}, a file that was only touched does not land, and an edited one does`, async ({
    project,
  }) => {
    createUnnormalised(project, inOrder(writes("a")), rule);
    project.agent(`touch -d tomorrow *.csv; echo two >> other.csv; ${WRITE}`);

    (await project.run("--attempts=1")).exits(0);

    expect(landedFiles(project)).toEqual(["a.txt", "other.csv"]);
  });
}

test("touching files is no work, and converting their line endings is", async ({ project }) => {
  createUnnormalised(project, inOrder(item("a")), "text eol=lf");
  project.agent(`touch -d tomorrow *.csv; [ $TRY = 1 ] || printf 'one\\ntwo\\n' > old.csv`);

  (await project.run()).exits(0);

  expect(project.prompt("a", 2)).toContain("changed nothing");
  expect(landedFiles(project)).toEqual(["old.csv"]);
});

const PAD = `mkdir -p web/lib; echo 'exports.pad = 42;' > web/lib/pad.js; echo 'require("./lib/pad.js");' > web/app.js`;

test("an agent that imports an ignored file is told, and given its text", async ({ project }) => {
  project.create(inOrder(item("a")), { ".gitignore": "lib/\n" });
  project.agent(`${PAD}; [ $TRY = 1 ] || echo '/lib/' > .gitignore`);

  const run = (await project.run()).exits(0);

  expect(project.prompt("a", 2)).toMatch(
    /web\/lib\/pad\.js, by `lib\/` at \.gitignore:1\s+`+\nexports\.pad = 42;/,
  );
  expect(project.onBranch("web/lib/pad.js")).toBe("exports.pad = 42;");
  expect(run.json.warnings).toEqual([]);
});

test("an ignored file that the agent leaves out is named to the person, after a resume too", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("a")), { ".gitignore": "lib/\n" });
  project.agent(PAD);

  (await project.run()).exits(0);
  const resumed = (await project.run()).exits(0);

  expect(project.starts()).toEqual(["a", "a"]);
  expect(resumed.json.warnings.join()).toContain("web/lib/pad.js (by `lib/` at .gitignore:1)");
  expect((await project.proctor("report")).stdout).toContain("web/lib/pad.js");
});

test("an agent that made only ignored files is not said to have changed nothing", async ({
  project,
}) => {
  project.create(inOrder(item("a")), { ".gitignore": "*.json\n" });
  project.agent("echo {} > prices.json");

  const run = (await project.run("--attempts=1")).exits(1);

  expect(run.step("a").reason).toContain("only files that git ignores: prices.json");
});

test("caches, dependencies and a project's build output are not named", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(writes("a")), {
    ".gitignore": "node_modules/\n__pycache__/\nbuild/\n*.log\n",
    "web/package.json": "{}",
  });
  const folders = "node_modules/x src/__pycache__ build web/build src/build";
  project.agent(
    `for d in ${folders}; do mkdir -p $d; echo 1 > $d/made.js; done; echo > src/debug.log; ${WRITE}`,
  );

  const run = (await project.run()).exits(0);

  expect(project.starts()).toEqual(["a"]);
  expect(run.json.warnings).toEqual([
    expect.stringContaining("left out: src/build/made.js (by `build/` at .gitignore:3). "),
  ]);
});
