/** @module-tag slow */
// axe-core on every page of the dashboard and on the HTML report, in light and dark.
import path from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { expect, onTestFinished } from "vitest";
import { serve } from "../serve/support.ts";
import { inOrder, item, ROOT, sideBySide, test, until, WRITE, writes } from "../support/project.ts";
import { openPage } from "./browser-support.ts";

const LOOKS = [
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 1280 },
  // On a phone more things scroll, and a keyboard must be able to reach each of them.
  { colorScheme: "light", width: 360 },
];

/** Every serious or critical violation on the page as it stands, one line each. */
async function violationsOn(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const found = [];
  for (const { colorScheme, width } of LOOKS.toReversed()) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    // The window is tall because axe cannot judge, and the review does not draw, what is far off.
    await page.setViewportSize({ width, height: 3000 });
    const { violations } = await page.evaluate(
      `axe.run({ preload: false, resultTypes: ["violations"] })`,
    );
    for (const { id, impact, nodes } of violations)
      if (impact === "serious" || impact === "critical")
        for (const { target, failureSummary } of nodes)
          found.push(`${colorScheme} ${width} ${id} at ${target}: ${failureSummary}`);
  }
  return found;
}

async function openChecked(skip, project) {
  const browser = await openPage({ skip, onTestFinished }, project);
  const { page, sees } = browser;
  const server = await serve(project);
  return {
    ...browser,
    server,
    goTo: (route) => page.goto(`${server.url}/#/${route}`),
    /** Checks the page once it shows `texts` and has nothing left to load. */
    async check(name, ...texts) {
      for (const text of texts) await sees(text);
      await until(async () => (await page.locator(".loading").count()) === 0);
      expect.soft(await violationsOn(page), name).toEqual([]);
    },
  };
}

test("the pages of runs, and the report, have no serious violation", async ({ project, skip }) => {
  project.create(
    sideBySide(
      item("tax", "accept: test -f tax.js"),
      item("unproved"),
      ...["slow", "asks", "edits", "fails"].map((id) => writes(id)),
      `${writes("gated")} [approval]`,
    ) + inOrder(writes("last")),
    { value: "1\n", "tests/value.sh": "grep -q 1 value\n" },
  );
  project.agent(`report '{"cost_usd": 0.25, "ran": "every test", "exit_code": 0, "summary": "Done"}'
case $STEP in
  tax) printf '// Tax\\nexport function taxOn(total = 0) {\\n  throw new Error("not implemented");\\n}\\n' > tax.js; exit ;;
  slow) seq -f 'line %.0f' 300; wait_for finish ;;
  asks) report '{"question": "Which one?"}'; exit ;;
  edits) echo 2 > value; echo 'grep -q 2 value' > tests/value.sh ;;
  fails) echo 1 > other.txt; exit ;;
esac
${WRITE}`);
  const { page, server, visit, goTo, check, press, region } = await openChecked(skip, project);

  await page.goto(server.url);
  await check("login", "Log in to proctor");
  // This shows that the check can fail.
  await page.evaluate(`document.querySelector("h1").style.color = "#222"`);
  expect(await violationsOn(page)).toEqual([expect.stringMatching(/^dark 1280 color-contrast/)]);
  await page.goto("about:blank");
  await visit(server, "");
  await check("empty home", "No runs yet");

  const running = project.run("--wait", "--attempts", "1", "--check", "sh tests/value.sh");
  await page.getByRole("link", { name: /^repo \/ plan.md/ }).waitFor();
  const { run } = await until(async () => {
    const { json, states } = await project.status();
    const isSettled = states.filter((state) => state === "completed").length === 3;
    return isSettled && states.includes("failed") && json;
  }, 500);
  await check("home", "more in the inbox");
  await goTo("inbox");
  await check("inbox", "Which one?", "-grep -q 1 value");
  await goTo(`runs/${run}`);
  await check("run", "Timeline");
  await goTo(`runs/${run}/slow`);
  await page.getByRole("searchbox").fill("line 29");
  await page.keyboard.press("Enter");
  await check("step with a log", "line 300");
  await goTo(`runs/${run}/fails`);
  await press("Skip");
  await check("a dialog", "Go back");
  await press("Go back");
  await check("failed step", "every test");
  await goTo(`runs/${run}/edits`);
  await press("Diff");
  await check("landed step", "Receipt", "+++ b/value");
  await goTo(`review/${run}`);
  await press("Comment on line 3", region("tax.js"));
  await page.keyboard.type("Work out the tax");
  await check("review by step", "Send 1 comment", "taxOn");
  await press("By file");
  await check("review by file", "unproved: unproved");

  running.child.kill("SIGINT");
  await running;
  const report = path.join(project.dir, "report.html");
  (await project.proctor("report", "--html", report)).exits(0);
  await page.goto(pathToFileURL(report).href);
  await page.evaluate(`for (const fold of document.querySelectorAll("details")) fold.open = true`);
  await check("report", "Build tax");
});

test("the pages of deals have no serious violation", async ({ project, skip }) => {
  const deal = async (...args) => (await project.proctor("deal", ...args)).exits(0);
  const { server, visit, goTo, check } = await openChecked(skip, project);
  await visit(server, "deals");
  await check("no deals", "No deals yet");

  await deal("add", ...["buyer", "seller"].map((n) => path.join(ROOT, `examples/deals/${n}.toml`)));
  await deal("run");
  const [{ id }] = (await deal("status", "--as", "buyer", "--json")).json.deals;
  await deal("tell", "Be polite", "--as", "seller");
  await deal("run");
  await check("deals", /waiting/);
  await goTo("deals/buyer");
  await check("principal", "You and your agent");
  await goTo(`deals/buyer/${id}`);
  await check("deal", "Transcript");
  await goTo("inbox");
  await check("inbox of deals", "Approve these terms", /Be polite/);
});
