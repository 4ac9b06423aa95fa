// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { chromium } from "playwright-core";
import { SaxesParser } from "saxes";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { tallyProof } from "../../src/rules/proof-summary.ts";
import { junitReport } from "../../src/views/report/junit.ts";
import { pullRequestBody, pullRequestTitle } from "../../src/views/report/markdown/pull-request.ts";
import { MIN_REPORT_BYTES, markdownReport } from "../../src/views/report/markdown/run.ts";
import { need } from "../support/programs.ts";
import { inOrder, item, Project, sideBySide, WRITE, writes } from "../support/project.ts";

const MARKUP =
  "<img src=x onerror=alert(1)> </pre></details> [a](http://x.test) ![b](http://x.test/i) @octocat fixes #12 | a \\| b";
const SECRET = "sk-not-a-real-key-0123";
const OUTPUT = `${MARKUP}\n\`\`\`\n::error::forged\nsee ##[error]forged ]]> &amp; \x1b[31mred\x1b[0m \0\x08\uffff ${SECRET}\n`;
const STEERING = [
  "GITHUB_STEP_SUMMARY",
  "GITHUB_ENV",
  "GITHUB_OUTPUT",
  "GITHUB_PATH",
  "GITHUB_STATE",
];

const rendered = (markdown) =>
  micromark(markdown, {
    allowDangerousHtml: true,
    extensions: [gfm()],
    htmlExtensions: [gfmHtml()],
  });
const outsideCode = (html) => html.replace(/<code[^>]*>.*?<\/code>/gs, "");

function expectInert(markdown) {
  const html = outsideCode(rendered(markdown));
  expect(
    html.replace(
      /<\/?(h[23]|ul|li|p|pre|strong|em|table|thead|tbody|tr|t[hd]( align="right")?|details|summary)>/g,
      "",
    ),
  ).not.toMatch(/[<@#`|\\]|x\.test/);
  expect(html.split("<details>").length).toBe(html.split("</details>").length);
  expect(markdown).not.toMatch(/\b(fix(es)?|closes?|resolves?):? \S*#\d/i);
}

/** Throws unless it is well formed. */
function parseJunit(xml) {
  const parser = new SaxesParser();
  const found = { suite: {}, cases: [] };
  parser.on("opentag", ({ name, attributes }) => {
    if (name === "testsuite") found.suite = attributes;
    if (name === "testcase") found.cases.push({ name: attributes.name, as: "passed", text: "" });
    if (["failure", "error", "skipped"].includes(name))
      Object.assign(found.cases.at(-1), { as: name, message: attributes.message });
  });
  parser.on("text", (text) => {
    if (found.cases.length > 0) found.cases.at(-1).text += text;
  });
  parser.write(Buffer.from(xml).toString()).close();
  return found;
}

describe("a run with every kind of step, in GitHub Actions", () => {
  const project = new Project();
  const file = (name) => path.join(project.dir, name);
  const read = (name) => fs.readFileSync(file(name), "utf8");
  const env = {
    GITHUB_ACTIONS: "true",
    SOME_API_KEY: SECRET,
    ...Object.fromEntries(STEERING.map((name) => [name, file(name)])),
  };
  let run;

  beforeAll(async () => {
    const steps = [
      writes("good"),
      item("bad", "accept: env > $NOTES/check-env; cat output; false"),
      writes("asks"),
      `${writes("gated")} [approval]`,
      `[x] ${item("ticked")}`,
    ];
    project.create(
      sideBySide(...steps) + inOrder(`Show <b>bold</b> | @octocat \`step-id: later\``),
      {
        output: OUTPUT,
      },
    );
    fs.writeFileSync(
      path.join(project.notes, "question"),
      JSON.stringify({ question: `${MARKUP}\n::error::asked ##[error]asked`, cost_usd: 0.5 }),
    );
    project.agent(
      `env > "$NOTES/agent-env"; ${WRITE}; if test $STEP = asks; then cp "$NOTES/question" "$PROCTOR_REPORT"; else report '{"cost_usd": 0.25}'; fi`,
    );
    fs.writeFileSync(env.GITHUB_STEP_SUMMARY, "Earlier words\n");
    run = (
      await project.start(
        ["run", "plan.md", "--json", "--attempts=1", "--agent-cmd", project.agentCommand],
        { env },
      )
    ).exits(1);
    const files = [
      "--html",
      file("new/r.html"),
      "--markdown",
      file("r.md"),
      "--junit",
      file("r.xml"),
    ];
    (await project.start(["report", ...files], { env })).exits(0);
  });
  afterAll(() => project.dispose());

  test("the page gives the three answers, shows markup as text, and asks for nothing", async (context) => {
    const browser = await chromium.launch({ executablePath: need(context, "chromium") });
    context.onTestFinished(() => browser.close());
    const page = await browser.newPage({
      viewport: { width: 360, height: 740 },
      colorScheme: "dark",
    });
    const [requests, complaints] = [[], []];
    page.on("request", (request) => requests.push(request.url()));
    page.on("console", (message) => complaints.push(message.text()));
    await page.goto(`file://${file("new/r.html")}`);

    expect(await page.locator(".amount").allInnerTexts()).toEqual(["1 of 6 steps", "3", "$1.00"]);
    expect(await page.locator("#needs pre").innerText()).toContain(MARKUP);
    expect(await page.locator("img, script, a:not([href^='#'])").count()).toBe(0);
    expect(await page.locator("meta[http-equiv]").getAttribute("content")).toContain(
      "default-src 'none'",
    );

    await page.getByRole("link", { name: "Build bad" }).click();
    await page.locator("#step-bad").getByText("failed, exit 1").waitFor();
    await page.locator("summary", { hasText: "Build good" }).click();
    expect(await page.locator("#step-good").innerText()).toContain(
      `proved by its check on ${run.step("good").commit}`,
    );
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);

    const ink = () => page.evaluate("getComputedStyle(document.body).color");
    const onScreen = await ink();
    await page.emulateMedia({ media: "print" });
    expect(await ink()).not.toBe(onScreen);
    expect(await page.locator("#step-later").evaluate((element) => element.checkVisibility())).toBe(
      true,
    );
    expect([requests.length, complaints]).toEqual([1, []]);
  });

  test("the Markdown tells how each step stands, and nothing in it takes effect", () => {
    const markdown = read("r.md");
    expect(markdown).toContain("Failed. 1 of 6 landed: 1 proved");
    expect(markdown).toContain(
      `| \`Build good\` | ✅ proved by its check | \`test -f good.txt\` | ${run.json.tip.slice(0, 7)} | 1 | $0.25 |`,
    );
    expect(markdown).toContain("proctor approve gated");
    expect(markdown).toContain("<img src=x");
    expectInert(markdown);
  });

  test("the JUnit file passes only what was verified", () => {
    const { suite, cases } = parseJunit(read("r.xml"));
    expect(cases.map(({ as }) => as)).toEqual([
      "passed",
      "failure",
      "skipped",
      "skipped",
      "skipped",
      "skipped",
      "failure",
    ]);
    expect(suite).toMatchObject({ tests: "7", failures: "2", errors: "0", skipped: "4" });
    expect(cases[1].text).toContain(`${MARKUP}\n`);
    expect(cases[1].text).toContain("]]> &amp; red ���");
    expect(cases[2].message).toContain(`Waits for a person. ${MARKUP}`);
  });

  test("no format gives away a secret of the environment", () => {
    for (const name of ["new/r.html", "r.md", "r.xml", "GITHUB_STEP_SUMMARY"]) {
      expect(read(name)).toContain(" ***");
      expect(read(name)).not.toContain(SECRET);
    }
  });

  test("the job's page gets the report, and agents and checks cannot steer the job", () => {
    expect(read("GITHUB_STEP_SUMMARY")).toBe(`Earlier words\n\n${read("r.md")}`);
    for (const note of ["agent-env", "check-env"]) {
      expect(project.note(note)).toContain("GITHUB_ACTIONS=true");
      for (const name of STEERING) expect(project.note(note)).not.toContain(name);
    }
    expect(run.stderr).toContain("error::asked");
    expect(run.all).not.toMatch(/^\s*::|##\[/m);
    expect(run.step("asks").reason).toContain("\n::error::asked ##[error]asked");
  });

  test("an audit goes to the job's page too, unless that is full", async () => {
    const audit = () =>
      project.start(["audit", "--check", "cat output; false"], {
        env: { ...env, GITHUB_STEP_SUMMARY: file("audit") },
      });
    (await audit()).exits(1);
    expect(read("audit")).toContain("Audit failed: 1 of 1 commit");
    expect(read("audit")).not.toContain(SECRET);
    expectInert(read("audit"));
    fs.writeFileSync(file("audit"), "x".repeat(1024 * 1024 - 100));
    expect((await audit()).exits(1).stderr).toContain("summary is full");
    expect(read("audit").length).toBe(1024 * 1024 - 100);
  });

  test("a run is named by its plan or its id, and slips are refused", async () => {
    for (const name of ["./plan.md", run.json.run])
      expect((await project.proctor("report", name)).exits(0).stdout).toContain("1 of 6 landed");
    const slips = [
      [["--markdown", "plan.md"], "plan.md is a plan"],
      [["--html", "--junit", "x"], "--html needs a file"],
      [["--html", "x", "--junit", "./x"], "both write to"],
      [["--html", "."], "Could not write"],
      [["other.md"], "has not been run"],
    ];
    for (const [args, message] of slips)
      expect((await project.proctor("report", ...args)).exits(2).stderr).toContain(message);
    expect(project.git("status", "--porcelain")).toBe("");
  });
});

describe("whatever text a run holds", () => {
  const stepOf = (text, state = "failed") => ({
    ...{
      id: "a",
      title: text,
      state,
      grade: state === "completed" ? "checked" : null,
      proof: state === "completed" ? "check" : null,
      proofNote: text,
      doubts: [],
      reason: text,
      output: text,
      checks: [text],
    },
    ...{
      review: [],
      flaky: [],
      tries: [],
      commit: null,
      attempts: 1,
      costUsd: null,
      durationMs: 1,
    },
  });
  const needOf = (text) => ({
    kind: "failure",
    step: "a",
    title: text,
    text,
    files: [text],
    output: text,
  });
  const accountOf = (text, steps = 1) => {
    const many = (value) => Array(steps).fill(value);
    const fileOf = (status) => ({ path: text, status, linesAdded: 1, linesDeleted: 1 });
    const footprint = [fileOf("added"), fileOf("deleted")];
    const doubts = [{ kind: "stub", file: text, line: 1, text }];
    return {
      total: footprint,
      changes: many({ step: text, title: text, claims: [text], footprint }),
      decisions: many({ kind: "answer", step: text, text, question: text }),
      unsettled: many({ title: text, proof: "none", proofNote: text, doubts, claim: text }),
    };
  };
  const reportOf = (text, more = {}) => ({
    ...{
      run: "r",
      title: text,
      plan: text,
      branch: text,
      base: "a".repeat(40),
      tip: "b".repeat(40),
      state: "failed",
      reason: text,
    },
    ...{
      warnings: [text],
      checks: [text],
      finalChecks: [text],
      red: [text],
      allowedEdits: [],
      models: [],
      resolved: [],
      account: accountOf(text),
      runFlag: ` --run ${text}`,
      steps: [stepOf(text)],
      needs: [needOf(text)],
    },
    ...{
      states: {},
      proofs: tallyProof([]),
      total: 1,
      costUsd: null,
      tokens: null,
      startedAt: 0,
      ...more,
    },
  });
  const pieces = [
    ..."`|\\\n\r\t <&\0\x1b\x85\u2028\ufffe\ud800😀$*",
    "``",
    "```",
    "~~~",
    "\\|",
    "\n\n",
    "]]>",
    "-->",
    "</details>",
    "<b>",
    "@octocat",
    "Closes: o/r#1",
    " ",
    "www.x.test",
    "[a](//x.test)",
  ];
  const texts = fc
    .array(fc.constantFrom(...pieces), { maxLength: 12 })
    .map((parts) => parts.join(""));

  test("the Markdown is inert, with its table whole, and the XML is well formed", () => {
    fc.assert(
      fc.property(texts, (text) => {
        const markdown = markdownReport(reportOf(text));
        expectInert(markdown);
        expect(rendered(markdown).match(/<td.*<\/td>/g)[4]).toBe('<td align="right">1</td>');
        expect(parseJunit(junitReport(reportOf(text))).cases).toHaveLength(2);
        expect(pullRequestTitle(reportOf(text))).not.toMatch(/[@#]\w|\n/);
      }),
      { seed: 8, numRuns: 60 },
    );
  });

  test.for(["語", "`"])(
    "a huge run in %s keeps within its room, and keeps what went wrong",
    (character) => {
      const text = character.repeat(5000);
      const many = (value) => Array(300).fill(value);
      const steps = [...many(stepOf(text, "completed")), stepOf("The last step")];
      const report = reportOf(text, {
        steps,
        account: accountOf(text, 1000),
        needs: many(needOf(text)),
        warnings: many(text),
        checks: many(text),
      });
      for (const room of [MIN_REPORT_BYTES, 60_000]) {
        const markdown = markdownReport(report, room);
        expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(room);
        expect(markdown).toMatch(/\| `The last step` .*more did not fit/s);
        expectInert(markdown);
      }
      expect(pullRequestBody(report, "x".repeat(40_000)).length).toBeLessThanOrEqual(65_536);
    },
  );

  test("doubts, and the reason for a lack of proof, stay text", () => {
    fc.assert(
      fc.property(texts, (text) => {
        const doubts = [{ kind: "stub", file: text, line: 1, text }];
        const report = reportOf("a", {
          steps: [{ ...stepOf(text, "completed"), proof: "none", doubts }],
        });
        expect(markdownReport(report)).toContain("👀 unproved, 1 doubt");
        expectInert(markdownReport(report));
        expect(parseJunit(junitReport(report)).cases).toHaveLength(2);
      }),
      { seed: 8, numRuns: 30 },
    );
  });

  test("the run's reason is left out only if it is about a step that is listed as a need", () => {
    const report = (reasonStep) =>
      markdownReport(reportOf("a", { reason: "Step a x", reasonStep }));
    expect(report("a")).not.toContain("Step a x");
    expect(report(null)).toContain("Step a x");
  });

  test("an unfinished run is never all green in JUnit", () => {
    const steps = [{ ...stepOf("a", "completed"), review: ["a.test.js"] }];
    const { cases } = parseJunit(junitReport(reportOf("a", { state: "input-required", steps })));
    expect(cases.map(({ as }) => as)).toEqual(["skipped", "error"]);
  });

  test("a body that quotes the closing marker is still replaced whole", () => {
    const first = pullRequestBody(reportOf("<!-- end of proctor's report --> stale"), "");
    expect(pullRequestBody(reportOf("new"), `Above\n${first}\nBelow`)).toBe(
      `Above\n${pullRequestBody(reportOf("new"), "")}\nBelow`,
    );
  });
});

test("suggested commands name their run once the repository has several", async ({
  onTestFinished,
}) => {
  const project = new Project();
  onTestFinished(() => project.dispose());
  const plan = inOrder(`${writes("a")} [approval]`);
  project.create(plan, { "my other.md": plan });
  expect((await project.run()).exits(3).stderr).not.toContain("--run");

  const other = (
    await project.proctor("run", "my other.md", "--agent-cmd", project.agentCommand)
  ).exits(3);
  expect(other.stdout).toContain("    proctor approve a --run 'my other.md'\n");
  const html = path.join(project.notes, "report.html");
  const { stdout } = (
    await project.proctor("report", "plan.md", "--markdown", "-", "--html", html)
  ).exits(0);
  for (const text of [stdout, project.note("report.html")])
    expect(text).toContain("proctor approve a --run plan.md");
});
