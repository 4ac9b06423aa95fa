/**
 * The resolvers that need no package manager, and the rule on migrations, on real git objects.
 * @module-tag slow
 */
import fc from "fast-check";
import { parse } from "smol-toml";
import { expect } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { changesBetween } from "../../src/git/trees.ts";
import { Merger } from "../../src/verify/merger.ts";
import { refuseDuplicateMigrations } from "../../src/verify/migrations.ts";
import { allResolvers } from "../../src/verify/resolvers/index.ts";
import { test } from "../support/project.ts";

/** Commits three sets of files, and merges `theirs` onto `ours`. */
async function merge(project, baseFiles, ourFiles, theirFiles) {
  if (project.base) project.git("checkout", "--quiet", "--detach", project.base);
  else project.create("");
  const base = project.commit(baseFiles);
  const parent = project.commit(ourFiles);
  project.git("checkout", "--quiet", "--detach", base);
  const commit = project.commit(theirFiles);
  const repository = await openRepository(project.repo, project.env);
  try {
    const merger = new Merger(repository, allResolvers({ has: () => false }));
    const result = await merger.merge({ base, commit }, parent, new AbortController().signal);
    const { tree } = result;
    const changes = await changesBetween(repository, parent, tree);
    return {
      ...result,
      text: await repository.objects.text(`${tree}:${Object.keys(theirFiles)[0]}`),
      duplicate: await refuseDuplicateMigrations(repository, { base, parent, tree, changes }),
    };
  } finally {
    repository.objects.close();
  }
}

/** The merged text of one file, or null if it conflicts. */
async function mergeFile(project, file, ...texts) {
  const result = await merge(
    project,
    ...texts.map((text) => (text === null ? {} : { [file]: text })),
  );
  return result.conflicts.length > 0 ? null : result.text;
}

const unreleased = (text) =>
  `# Log\n\n## [Unreleased]\n\n${text}## [1.0.0]\n\n### Added\n\n- old\n`;
const crlf = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
const rst = (text) => `Changes\n=======\n\n${text}1.0\n---\n\n* old\n`;
const python = (list) => `[project]\nname = "x"\ndependencies = ${list}\n\n# Kept.\n[tool.x]\n`;
const crate = (text) => `[package]\nname = "x"\n\n[dependencies]\n${text}`;
const json = (value) => `${JSON.stringify({ name: "x", ...value }, null, "\t")}\n`;
const deps = (dependencies) => json({ dependencies });

/** The file, then its text at the base, on each side, and merged. Null is a conflict. */
const CASES = {
  "appended entries": ["NEWS", "- x", "- x\n- a\n", "- x\n- b", "- x\n- a\n- b\n"],
  "entries in a list that is spaced out": [
    "CHANGELOG.rst",
    ...["", "- a\n\n", "- b\n\n", "- a\n\n- b\n\n"].map((added) => `${added}- x\n  more\n\n- y\n`),
  ],
  "a changelog that both sides create": [
    "docs/release-notes.md",
    ...[null, "# Log\n\n- a\n", "# Log\n\n- b\n", "# Log\n\n- a\n- b\n"],
  ],
  "entries under new headings, with a BOM and CRLF": [
    "CHANGELOG.md",
    ...[
      "",
      "### Added\n\n- a\n  more\n\n### Fixed\n\n- f\n\n",
      "### Added\n\n- b\n  more\n\n### Removed\n\n- r\n\n",
      "### Added\n\n- a\n  more\n- b\n  more\n\n### Fixed\n\n- f\n\n### Removed\n\n- r\n\n",
    ].map((text) => crlf(unreleased(text))),
  ],
  "an entry where the other side starts a section": [
    "CHANGELOG.md",
    ...[
      "### Added\n\n- x\n\n",
      "### Added\n\n- x\n- a\n\n### Fixed\n\n- f\n\n",
      "### Added\n\n- x\n- b\n\n",
      "### Added\n\n- x\n- a\n- b\n\n### Fixed\n\n- f\n\n",
    ].map(unreleased),
  ],
  "an entry where the other side cuts a release": [
    "CHANGELOG.md",
    ...["", "## [1.1.0]\n\n- a\n\n", "- b\n\n", "- b\n\n## [1.1.0]\n\n- a\n\n"].map(unreleased),
  ],
  "a placeholder": [
    "CHANGELOG.md",
    ...["- Nothing yet.\n\n", "- a\n\n", "- b\n\n", "- a\n- b\n\n"].map(unreleased),
  ],
  reStructuredText: [
    "CHANGES.rst",
    ...["", "Next\n----\n\n* a\n\n", "Next\n----\n\n* b\n\n", "Next\n----\n\n* a\n* b\n\n"].map(
      rst,
    ),
  ],
  "two releases": ["CHANGELOG.md", ...["", "## 1.1\n\n", "## 1.2\n\n"].map(unreleased), null],
  "one entry reworded twice": ["CHANGELOG.md", "- x\n", "- x a\n", "- x b\n", null],
  "code that is named like a changelog": ["history.js", "x\n", "x\na\n", "x\nb\n", null],
  "a changelog that is not UTF-8": [
    "NEWS",
    ...["\xe9\n", "\xe9\na\n", "\xe9\nb\n"].map((text) => Buffer.from(text, "latin1")),
    null,
  ],
  "npm dependencies": [
    "app/package.json",
    ...[{ z: "1" }, { c: "1", z: "2" }, { a: "1", z: "1" }, { a: "1", c: "1", z: "2" }].map(deps),
  ],
  "the first npm dependencies": [
    "package.json",
    ...[json({}), deps({ a: "1" }), deps({ b: "1" }), deps({ a: "1", b: "1" })],
  ],
  "two ranges for one npm package": [
    "package.json",
    ...[{}, { a: "1" }, { a: "2" }].map(deps),
    null,
  ],
  "export conditions": [
    "package.json",
    ...[{}, { default: "a" }, { node: "b" }].map((exports) => json({ exports })),
    null,
  ],
  "the first Python requirements": [
    "pyproject.toml",
    ...["[]", '[\n    "b",\n]', '[\n    "a",\n]', '[\n    "a",\n    "b",\n]'].map(python),
  ],
  "Python requirements on one line": [
    "pyproject.toml",
    ...['["x"]', '["x", "a"]', '["x", "b"]', '[\n    "x",\n    "a",\n    "b",\n]'].map(python),
  ],
  "two ranges for one Python package": [
    "pyproject.toml",
    ...["[]", '["a_b>1"]', '["A-B<1"]'].map(python),
    null,
  ],
  "crates, and a new table": [
    "Cargo.toml",
    ...[
      "",
      'b = "1"\n\n[dev-dependencies]\nt = "1"\n',
      'a = "1"\n',
      'a = "1"\nb = "1"\n\n[dev-dependencies]\nt = "1"\n',
    ].map(crate),
  ],
  "two versions of one crate": ["Cargo.toml", ...["", 'a = "1"\n', 'a = "2"\n'].map(crate), null],
  "a lockfile whose program is missing": ["Cargo.lock", "x\n", "a\n", "b\n", null],
};

for (const [name, [file, base, ours, theirs, expected]] of Object.entries(CASES)) {
  test(`${name}: ${expected ? "merged" : "left to an agent"}`, async ({ project }) => {
    expect(await mergeFile(project, file, base, ours, theirs)).toBe(expected);
  });
}

test("independent edits to a crate's dependencies all survive", async ({ project }) => {
  const fate = fc.constantFrom("kept", "added", "removed", "bumped");
  const edits = fc.array(fc.tuple(fate, fc.constantFrom("ours", "theirs")), { maxLength: 8 });
  for (const sample of fc.sample(edits, { seed: 1, numRuns: 25 })) {
    const withEditsOf = (...sides) =>
      crate(
        sample
          .map(([what, side], index) => {
            const [before, after] = {
              kept: [1, 1],
              added: [0, 1],
              removed: [1, 0],
              bumped: [1, 2],
            }[what];
            const version = sides.includes(side) ? after : before;
            return version ? `c${index} = "${version}"\n` : "";
          })
          .join(""),
      );
    const texts = [withEditsOf(), withEditsOf("ours"), withEditsOf("theirs")];
    const merged = await mergeFile(project, "Cargo.toml", ...texts);
    expect(parse(merged)).toEqual(parse(withEditsOf("ours", "theirs")));
  }
});

const files = (...names) => Object.fromEntries(names.map((name) => [name, name]));

test.for([
  ["app/migrations/0002_a.py", "app/migrations/0002_b.py"],
  ["db/migrate/20260101120000_a.rb", "db/migrate/20260101120000_b.rb"],
  ["sql/V1_2__a.sql", "sql/V1.2__b.sql"],
  ["migrations/002_a.up.sql", "migrations/2_b.up.sql"],
  ["prisma/migrations/20260101_a/migration.sql", "prisma/migrations/20260101_b/migration.sql"],
  ["migrations/2026_01_01_000000_a.php", "migrations/2026_01_01_000000_b.php"],
  ["drizzle/0001_a.sql", "drizzle/0001_b.sql"],
])("%s and %s collide", async ([ours, theirs], { project }) => {
  const { duplicate } = await merge(project, {}, files(ours), files(theirs));
  expect(duplicate.collided).toHaveLength(1);
});

test.for([
  ["migrations/2_a.up.sql", "migrations/2_a.down.sql"],
  ["migrations/002.do.a.sql", "migrations/002.undo.a.sql"],
  ["a/migrations/0002_a.py", "b/migrations/0002_b.py"],
  ["migrations/2026_01_01_000000_a.php", "migrations/2026_01_01_000001_b.php"],
  ["migrations/v1.2/1_a.sql", "migrations/v1.3/1_b.sql"],
  ["docs/migration/1-a.md", "docs/migration/1-b.md"],
  ["fixtures/1_a.sql", "fixtures/1_b.sql"],
])("%s and %s do not collide", async ([ours, theirs], { project }) => {
  expect((await merge(project, {}, files(ours), files(theirs))).duplicate).toBeNull();
});

test("a number taken before the work began is no collision, and one that was shared stays so", async ({
  project,
}) => {
  const added = files("migrations/1_c.sql");
  const taken = await merge(project, files("migrations/1_a.sql"), {}, added);
  expect(taken.duplicate.reason).toContain("1_c.sql has the same number as migrations/1_a.sql");
  expect(taken.duplicate.collided).toBeUndefined();
  const shared = await merge(project, files("migrations/1_a.sql", "migrations/1_b.sql"), {}, added);
  expect(shared.duplicate).toBeNull();
});
