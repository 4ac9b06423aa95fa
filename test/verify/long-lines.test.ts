// The rules that read a change must not take quadratic time on a long line. At this length, one that
// does takes minutes, and the test times out.
/** @module-tag slow */
import { expect } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { changesBetween } from "../../src/git/trees.ts";
import { findDoubts } from "../../src/verify/doubts/find-doubts.ts";
import { Guards } from "../../src/verify/guards/guards.ts";
import { parseChanges } from "../../src/verify/proof/files.ts";
import { testCasesIn } from "../../src/verify/proof/test-cases.ts";
import { readChanges } from "../../src/verify/source-changes.ts";
import { findLeads } from "../../src/verify/tricks/find.ts";
import { test } from "../support/project.ts";

const LENGTH = 300_000;
const UNITS = [
  "a",
  " ",
  "a.",
  "[",
  "; ",
  '\\"a long key\\": ',
  "#{",
  "if ",
  "test ",
  "err",
  "return ",
];

/** Files in which `data` is part of code, of tests and of settings. */
const filesWith = (data, more) => ({
  "size.js": `export function size(text) {\n  return text.length + pad(\`\${text}${data}\`).length;\n}\n${more && "export function total() {\n  throw new Error('Not implemented');\n}\n"}`,
  "size.test.js": `const data = require("./data.js")("${data}${more}");\ntest.skip("size${more}", () => {\n  const got = size("${data}");\n  assert.ok(got);\n});\n`,
  "broken.js": more && `const text = ) "${data}";\n`,
  "size.py": `def size(text):\n    """\n    >>> size("${data}")\n    1${more}\n    """\n    return len(text)\n`,
  "size_test.go": `package size\nfunc TestSize${more}(t *testing.T) {\n\tSize("${data}")\n}\n`,
  "size.rs": `#[test]\nfn size${more}() {\n    println!("${data}");\n}\n`,
  "build.gradle": `${data}${more}\n`,
  "setup.cfg": `${data}${more}\n`,
  "output.txt": `one${more}\n`,
});

test.for(UNITS)("a long line of %j is read like any other", async (unit, { project }) => {
  const data = unit.repeat(LENGTH / unit.length);
  project.create("", filesWith(data, ""));
  const commit = project.commit(filesWith(data, "More"));
  const repository = await openRepository(project.repo, project.env);
  try {
    const { base } = project;
    const changes = await changesBetween(repository, base, commit);
    const request = `Add size and total, which throws an error.\n\n${data}`;

    const doubts = await findDoubts(repository, commit, changes, request);
    expect(doubts.map(({ kind }) => kind)).toContain("stub");

    const leads = await findLeads({
      files: await readChanges(repository, changes),
      request,
      wereFailing: [{ command: "sh doctest.sh", output: "" }],
      grep: async (text) => [{ file: "check.sh", text: `${data} ${text}` }],
    });
    expect(leads.map(({ kind }) => kind)).toContain("doctest");

    const guards = new Guards({ repository, base, add: [], except: [] });
    const { edits } = await guards.inspect(base, changes, []);
    expect(edits.map(({ path }) => path)).toContain("size.test.js");

    const cases = testCasesIn(await parseChanges(repository, changes));
    expect(cases.map(({ file }) => file)).toContain("size_test.go");
  } finally {
    repository.objects.close();
  }
});
