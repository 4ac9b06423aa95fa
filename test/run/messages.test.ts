import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { commitMessage } from "../../src/rules/commit-message.ts";
import { inert } from "../../src/text/inert.ts";
import { flawInReceipt, readReceipt, withReceipt } from "../../src/verify/receipt.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const VALUES = { title: "Title", id: "a", message: "", summary: "" };
const RECEIPT = { run: "r", step: "a", attempt: 1, agent: "x", checks: [], red: [], setup: null };
const messageOf = (values, template = "{message}") =>
  commitMessage(template, { ...VALUES, ...values });

test.for([
  ["Fix #12", "Fix ticket #12"],
  ["fix: #12 crashes", "fix: ticket #12 crashes"],
  ["CLOSES:o/r#1", "CLOSES: ticket o/r#1"],
  ["resolved\nGH-3, fixes#4", "resolved\nticket GH-3, fixes ticket #4"],
  ["(reopens !7)", "(reopens ticket !7)"],
  ["Closed https://x.test/o/r/pulls/2", "Closed ticket https://x.test/o/r/pulls/2"],
  ["Fixing issue #5", "Fixing ticket #5"],
  ["[skip ci] [CI SKIP] [no ci] ***NO_CI***", "(skip ci) (CI SKIP) (no ci) (NO_CI)"],
  ["[skip actions] [actions skip]", "(skip actions) (actions skip)"],
  ["skip-checks:true", "skip-checks (quoted):true"],
  ["as Proctor-Run: r says", "as Proctor-Run (quoted): r says"],
  ["Co-authored-by : A", "Co-authored-by (quoted) : A"],
  ["Prefix #12, and fix the list[0] of #3", "Prefix #12, and fix the list[0] of #3"],
])("%j is made inert as %j, once", ([text, expected]) => {
  expect([inert(text), inert(expected)]).toEqual([expected, expected]);
});

describe("a commit's message", () => {
  test("has the summary between the agent's body and the footers", () => {
    const message = "feat!: drop v1\nIt is unused.\n\nBREAKING CHANGE: no v1\nSigned-off-by: A";
    expect(messageOf({ message, summary: "Why." }, "{message} ({id})\n\nTeam: x")).toBe(
      "feat!: drop v1 (a)\n\nIt is unused.\n\nWhy.\n\nBREAKING CHANGE: no v1\n\nTeam: x",
    );
  });

  test("has the summary once, whatever the template", () => {
    expect(messageOf({ summary: "Why." }, "{title}")).toBe("Title\n\nWhy.");
    expect(messageOf({ message: "Do\n\nWhy.", summary: "Why." })).toBe("Do\n\nWhy.");
    expect(messageOf({ summary: "Why." }, "{title}\n\n{summary}\n\nEnd")).toBe(
      "Title\n\nWhy.\n\nEnd",
    );
  });

  test("is not wrapped so that git would take a line for a comment", () => {
    const start = "word ".repeat(14);
    expect(messageOf({ summary: `${start}#123 again` })).toBe(`Title\n\n${start}#123\nagain`);
  });

  test("closes an issue only in the template's own words", () => {
    expect(messageOf({ title: "#3 hangs", id: "7" }, "fix: {title}\n\nCloses #{id}")).toBe(
      "fix: ticket #3 hangs\n\nCloses #7",
    );
  });

  test("has short lines and only the receipt's trailers, whatever the agent and checks say", () => {
    const pieces = [
      ...["\n", "\n\n", "\r", " ", "  ", '"', "\\", "- ", "---", "😀".repeat(60), "x".repeat(97)],
      ...["some words ".repeat(9), "fixes ", "#12", "[skip ci]", "Change-Id: I1", "Proctor-Run: z"],
      ...["Signed-off-by: A", "# ------------------------ >8 ------------------------"],
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });
    fc.assert(
      fc.property(text, text, text, (body, summary, command) => {
        const receipt = { ...RECEIPT, checks: [{ kind: "command", command }] };
        const message = withReceipt(messageOf({ message: `fix: a\n${body}`, summary }), receipt);
        expect(message.split("\n").filter(({ length }) => length > 100)).toEqual([]);
        expect(message).not.toMatch(/\bfixes\s+#12|\[skip ci\]|Signed-off-by:|Proctor-Run: z/);
        expect(message.isWellFormed()).toBe(true);
        expect([readReceipt(message), flawInReceipt(message)]).toEqual([receipt, null]);
        const parsed = execFileSync("git", ["interpret-trailers", "--parse"], { input: message });
        expect(String(parsed).match(/^[\w-]+/gm)).toEqual(
          ["Run", "Step", "Attempt", "Agent", "Check"].map((key) => `Proctor-${key}`),
        );
      }),
      { seed: 17, numRuns: 150 },
    );
  });

  test("may hold a long check on one line, as version 0.1.0 wrote it", () => {
    const command = `grep 'fixes #1' ${"file ".repeat(40)}x`;
    const message = `${withReceipt("Title", RECEIPT)}Proctor-Check: ${command}\n`;
    expect(flawInReceipt(message)).toBeNull();
    expect(readReceipt(message).checks).toEqual([{ kind: "command", command }]);
  });
});

test("agents are shown the conventions, and their words become the commits", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b"), `Fix #12 ${writes("c")}`), {
    "proctor.toml": 'commit-message = "{message}"\n',
    ".commitlintrc.json": '{"extends":["house-rules"]}',
    ".gitmessage": "# type(scope): what\n",
    "CONTRIBUTING.md": "# Help\n\n## Commits\n\nName the package.\n\n## Other\n\nUnrelated.\n",
  });
  project.git("config", "commit.template", ".gitmessage");
  const commit = (...args) => project.git("commit", "--allow-empty", ...args);
  commit("-m", "docs: by a person");
  commit("-m", "Bump it", "--author", "dependabot[bot] <bot@example.com>");
  commit("-m", withReceipt("By proctor", RECEIPT));
  project.agent(`${WRITE}; case $PROCTOR_STEP in
    a) git add -A; git commit -qm Unused; report '{"commit_message":"feat: a [skip ci]","summary":"Why."}';;
    b) git switch -qc mine; git add -A; git commit -qm 'fix: b' -m 'Co-Authored-By: A <a@x.test>';;
    c) git reset -q --soft HEAD~2;;
  esac`);

  (await project.run("--check", `true ${"argument ".repeat(20)}end`)).exits(0);

  const messages = project.git("log", "-z", "--format=%B", "main..proctor/plan").split("\0", 3);
  expect(messages.map((message) => message.split("\n\nProctor-Run")[0])).toEqual([
    "Fix ticket #12 Build c",
    "fix: b",
    "feat: a (skip ci)\n\nWhy.",
  ]);
  const prompt = project.prompt("a", 1);
  for (const shown of ["docs: by a person", "house-rules", "type(scope)", "Name the package."])
    expect(prompt).toContain(shown);
  expect(prompt).not.toMatch(/Bump it|By proctor|Unrelated/);
  (await project.proctor("audit")).exits(0);
});

test("the report opens with what changed, what people decided and what is unproved", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a"), "Tidy `step-id: b`", `${writes("c")} [approval]`), {
    "old\tone.js": "first\nsecond\n",
    "moved.js": "same\n",
    "kept.js": "1\n",
  });
  project.env.SERVICE_TOKEN = "not-a-real-token-0123";
  project.agent(`case $PROCTOR_STEP$TRY in
    a1) report '{"question":"Which currency?"}';;
    a2) ${WRITE}; rm old*; mv moved.js new.js; printf '\\0' > image; report '{"summary":"<b>Euros</b>, not-a-real-token-0123"}';;
    b*) echo 2 > kept.js; report '{"unprovable":"Only tidying."}';;
  esac`);
  (await project.run()).exits(3);
  (await project.proctor("answer", "a", "Use euros")).exits(0);
  (await project.proctor("tell", "Be brief")).exits(0);
  (await project.run()).exits(3);
  (await project.proctor("skip", "c")).exits(0);

  const total = "5 files (2 added, 1 changed, 1 renamed, 1 deleted), +2 -3 lines";
  expect((await project.proctor("status")).stdout).toContain(`In all, ${total}.`);
  const page = path.join(project.notes, "report.html");
  const { stdout } = (await project.proctor("report", "--markdown", "-", "--html", page)).exits(0);
  const parts = [
    total,
    "`Build a`: 4 files (2 added, 1 renamed, 1 deleted), +1 -2 lines",
    "Its agent says: `<b>Euros</b>, ***`",
    "Renamed: `moved.js → new.js`",
    "**Deleted:** `old one.js`",
    "`Tidy`: 1 file (1 changed), +1 -1 lines",
    "**Corrected** every step: `Be brief`",
    "**Answered** `a`: `Use euros`\n  - Its agent had asked: `Which currency?`",
    "**Skipped** `c`",
    "`Tidy`: unproved",
    "Its agent says: `Only tidying.`",
    "### Steps",
  ];
  parts.reduce((rest, part) => {
    expect(rest).toContain(part);
    return rest.slice(rest.indexOf(part));
  }, stdout);
  const html = fs.readFileSync(page, "utf8");
  for (const part of [total, "&lt;b&gt;Euros&lt;/b&gt;, ***", "old\tone.js", "Only tidying."])
    expect(html).toContain(part);
});
