/** @module-tag slow */
// The dashboard's review in real Chromium: reading a run's change, commenting, resuming and merging.
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { Store } from "../../src/store/store.ts";
import { serve } from "../serve/support.ts";
import { inOrder, item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";
import { openPage } from "./browser-support.ts";

const numberedLines = (name, lines) =>
  Array.from({ length: lines }, (_, at) => `export const ${name}${at + 1} = ${at + 1};\n`).join("");

async function openReview(skip, project, run, env) {
  const server = await serve(project, [], env);
  const browser = await openPage({ skip, onTestFinished }, project);
  await browser.visit(server, `review/${run}`);
  const { page, press } = browser;
  return {
    ...browser,
    server,
    async confirm(name) {
      await press(name);
      await press(name, page.getByRole("dialog"));
    },
  };
}

/** Waits for a run that the server has resumed, so that it does not outlive the test. */
const ends = (project, state) =>
  until(async () => (await project.status()).json.state === state, 300);

test("a change is read with its doubts, commented on, corrected and merged", async ({
  project,
  skip,
}) => {
  project.create(inOrder(item("tax", "accept: grep -q taxOn cart.js"), item("header")), {
    "cart.js": numberedLines("rate", 20),
  });
  project.agent(`case $STEP in
  tax) printf 'export function taxOn(total) {\\n  throw new Error("not implemented");\\n}\\n' >> cart.js ;;
  header) printf '// One\\n// Two\\n' | cat - cart.js > new && mv new cart.js ;;
  comments-1) env > "$NOTES/env"; sed -i 's/throw.*/return total * rate1;/' cart.js ;;
esac`);
  const check = 'test ! -e "$NOTES/hold" || until test -e "$NOTES/go"; do sleep 0.05; done';
  const started = project.start(
    ["run", "plan.md", "--json", "--agent-cmd", project.agentCommand, "--check", check],
    { env: { SHARED_KEY: "of the run", LOST_TOKEN: "of the run" } },
  );
  const { run } = (await started).exits(0).json;
  const env = { SHARED_KEY: "of the server", OTHER_SECRET: "of the server" };
  const { page, sees, press, region, confirm } = await openReview(skip, project, run, env);

  // The doubt stays beside its line, though the later step has moved that line.
  const rowAbove = (note) => note.locator("xpath=ancestor::tr/preceding-sibling::tr[1]");
  const doubted = rowAbove(page.getByRole("note").first());
  await sees("proved by its check, 1 doubt", region("Step: Build tax"));
  await doubted.waitFor();
  const line = Number(await doubted.getByRole("button").textContent());
  const code = await doubted.locator(".diff-code").textContent();
  expect(code).toMatch(/taxOn|not implemented/);
  expect(await doubted.locator(".syntax-keyword").count()).toBeGreaterThan(0);
  await press("By file");
  await sees("header: unproved", region("cart.js"));
  await doubted.getByRole("button", { name: `Comment on line ${line + 2}` }).waitFor();
  expect(await doubted.locator(".diff-code").textContent()).toBe(code);
  await press("Show 14 unchanged lines");
  await sees("rate10 =");

  await page.evaluate("document.activeElement.blur(); scrollTo(0, 0)");
  for (const key of ["n", "c"]) await page.keyboard.press(key);
  await page.keyboard.type("Work out the tax <b>here</b>");
  await page.keyboard.press("Escape");
  for (const key of ["ArrowDown", "Enter", "Escape"]) await page.keyboard.press(key);
  await page.getByLabel("Your comment on the whole change").fill("No stubs");
  await page.reload();
  const comment = page.getByLabel(`Your comment on cart.js:${line + 2}`);
  expect(await comment.inputValue()).toBe("Work out the tax <b>here</b>");

  await press("Send 2 comments");
  await sees(/without OTHER_SECRET.*started with LOST_TOKEN/s, page.getByRole("dialog"));
  await press("Send 2 comments", page.getByRole("dialog"));
  await sees("The comments are now the step comments-1. The run has been resumed.");
  await sees("To merge, first show the branch's new change.");
  expect(project.starts()).toEqual(["tax", "header", "comments-1"]);
  expect(project.prompt("comments-1")).toContain("No stubs");
  expect(project.prompt("comments-1")).toMatch(
    new RegExp(
      `On cart.js:${line + 2} .*\n> .*(taxOn|not implemented).*\nWork out the tax <b>here</b>`,
    ),
  );
  expect(project.note("env")).toContain("SHARED_KEY=of the server");
  expect(project.note("env")).not.toContain("OTHER_SECRET");
  expect(await comment.count()).toBe(0);

  await page.getByRole("button", { name: "The branch has moved" }).click();
  await sees("return total", region("cart.js").last());
  const moved = project.commit({ "other.txt": "Meanwhile\n" });
  project.raise("hold");
  await confirm("Squash");
  await sees(/Running \d checks? on the merge with main/);
  await page.reload();
  await sees(/Running \d checks? on the merge with main/);
  expect(project.git("rev-parse", "main")).toBe(moved);
  project.raise("go");
  await sees(/Merged proctor\/plan into main, squashed/);
  await sees("completed and merged");
  expect(project.git("rev-parse", "main^")).toBe(moved);
  expect(fs.readFileSync(path.join(project.repo, "cart.js"), "utf8")).toContain("return total");
});

test("a stopped run is commented on, approved and resumed, and a refused merge says why", async ({
  project,
  skip,
}) => {
  project.create(sideBySide(writes("a"), writes("fails"), `${writes("gated")} [approval]`));
  project.agent(`test $STEP = fails && test ! -e "$NOTES/mended" && exit 1\n${WRITE}`);
  const { run } = (await project.run("--attempts", "1", "--no-wait")).json;
  const { page, server, sees, press, confirm } = await openReview(skip, project, run);

  // The comment reaches an agent though a step of the plan keeps failing.
  await press("Comment on a.txt");
  await page.keyboard.type("Say more");
  await confirm("Send 1 comment");
  await sees("The run has been resumed.");
  await ends(project, "failed");
  expect(project.prompt("comments-1")).toContain("On a.txt:\nSay more");
  const stopped = await project.status();
  expect(stopped.step("comments-1").state).toBe("completed");
  expect(stopped.step("fails")).toMatchObject({ state: "failed", attempts: 2 });

  const post = async (route, body) => {
    const init = { method: "POST", headers: server.headers, body: JSON.stringify(body) };
    return (await (await fetch(`${server.url}/api/runs/${run}/${route}`, init)).json()).error;
  };
  const comments = { version: "old", id: "1", summary: "Again", comments: [] };
  expect(await post("resume", { version: "old" })).toMatch(/has changed since it was shown/);
  expect(await post("comments", comments)).toMatch(/has changed since it was shown/);
  expect(await post("comments", { ...comments, summary: " " })).toMatch(/no comment/);
  expect(await post("comments", { ...comments, summary: "x".repeat(30_000) })).toMatch(/limit/);

  await page.reload();
  await press("Approve");
  await sees(/^Approved/);
  project.raise("mended");
  await expect.poll(() => page.getByText("Approve", { exact: true }).count()).toBe(0);
  await confirm("Resume run");
  await ends(project, "completed");
  await sees("To merge, first show the branch's new change.");
  await page.getByRole("button", { name: "The branch has moved" }).click();

  const head = project.commit({ "a.txt": "Mine\n" });
  await press("Merge");
  project.git("switch", "--quiet", "--create", "other");
  await press("Merge", page.getByRole("dialog"));
  await sees(/the branch that is checked out has changed since it was shown/);
  project.git("switch", "--quiet", "main");
  await page.reload();
  await confirm("Merge");
  await sees("Nothing was merged. It conflicts with main in a.txt.");
  await sees("proctor sync --redo --run plan.md");
  expect(project.git("rev-parse", "main", "other")).toBe(`${head}\n${head}`);
});

test("what is slow to load, or fails to, hides no doubt and loses no typing", async ({
  project,
  skip,
}) => {
  project.create(inOrder(item("tax", "accept: grep -q taxOn cart.js")));
  project.agent(`echo 'export function taxOn() { throw new Error("not implemented"); }' > cart.js`);
  const { run } = (await project.run()).exits(0).json;
  const server = await serve(project, [], { OTHER_SECRET: "of the server" });
  const { page, visit, sees, press, region, hold } = await openPage(
    { skip, onTestFinished },
    project,
  );
  const [lines, terms] = [await hold(/change\/file/), await hold(/resume$/)];
  await visit(server, `review/${run}`);

  await press("Comment on cart.js");
  await page.keyboard.type("Say ");
  lines.release();
  await region("cart.js").locator("table").waitFor();
  await page.keyboard.type("more");
  expect(await page.getByLabel("Your comment on cart.js").inputValue()).toBe("Say more");

  await press("Send 1 comment");
  const dialog = page.getByRole("dialog");
  expect(await dialog.textContent()).not.toContain("It gets the environment");
  terms.release();
  await sees("without OTHER_SECRET", dialog);

  await page.route(/change\/file/, (route) => route.abort());
  await page.reload();
  await sees("in step tax, at line 1", region("cart.js"));
});

test("odd files are shown for what they are, and the diff's code loads only here", async ({
  project,
  skip,
}) => {
  project.create(inOrder(item("odd")), {
    "old name.js": numberedLines("kept", 30),
    "run.sh": "true\n",
    "gone.txt": "-- a line like a header\n",
    "dos.txt": "one\r\ntwo\r\n",
  });
  project.agent(`mv "old name.js" "new name.js"; chmod +x run.sh; rm gone.txt; : > empty
printf 'one\\r\\n2\\r\\n' > dos.txt; printf 'a\\0b' > image.bin; printf 'caf\\351\\n' > "$(printf 'latin\\351.txt')"
printf '<p title="&copy;">\\033]0;hidden\\007\\r<script>alert(1)</script>\\n' > page.html
seq 30000 > huge.txt; head -c 1500000 /dev/zero | tr '\\0' x > line.js`);
  const { run } = (await project.run()).exits(0).json;
  const server = await serve(project);
  const { page, visit, sees, press, region } = await openPage({ skip, onTestFinished }, project, {
    viewport: { width: 360, height: 3000 },
  });
  const loaded = [];
  page.on("request", (request) => loaded.push(request.url()));
  await visit(server, `runs/${run}`);
  const link = page.getByRole("link", { name: "Review changes" });
  await link.waitFor();
  const isReviewCode = (url) => /assets\/(page-|review)/.test(url);
  expect(loaded.filter(isReviewCode)).toEqual([]);
  await link.click();

  const shows = async (file, text) => {
    await region(file).scrollIntoViewIfNeeded();
    await sees(text, region(file));
  };
  await shows("dos.txt", /^2$/);
  await shows("empty", "An empty file");
  await shows("gone.txt", "-- a line like a header");
  await shows("image.bin", "A binary file: 3 bytes.");
  await shows("latin\ufffd.txt", "This file is not UTF-8");
  await shows("line.js", /The diff goes on for [\d,]+ more characters/);
  await shows("new name.js", "old name.js → new name.js");
  await shows("page.html", "␛]0;hidden\ufffd␍<script>alert(1)</script>");
  await shows("run.sh", "now executable");
  expect(await region("dos.txt").textContent()).not.toContain("␍");
  expect(loaded.filter(isReviewCode)).toHaveLength(2);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);

  // A file that is marked as read folds, and the focus goes on to the next.
  const focused = () => page.evaluate("document.activeElement.ariaLabel");
  await page.getByRole("navigation", { name: "Outline" }).getByText("empty").click();
  await page.keyboard.press("k");
  await page.keyboard.press("r");
  await expect.poll(focused).toBe("empty");
  expect(await region("dos.txt").locator("table").count()).toBe(0);
  await page.keyboard.press("j");
  expect(await focused()).toBe("gone.txt");

  await press("Show 30,000 changed lines");
  await page.locator('[aria-label="huge.txt"]').getByText("The diff goes on").waitFor();
});

test("a pull request shows its CI and reviews, and how old they are", async ({ project, skip }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const { run, tip } = (await project.run()).exits(0).json;
  const pull = {
    number: 7,
    url: "https://forge.example/pull/7",
    state: "open",
    base: "main",
    head: tip,
  };
  const seen = {
    ci: "failed",
    failedChecks: ["lint"],
    review: "changes-requested",
    hasConflict: false,
  };
  const store = new Store(project.env);
  store.journal(store.run(run)).write(() => [{ type: "pull.seen", pull: { ...pull, ...seen } }]);
  store.close();

  const { page, visit, sees, region } = await openPage({ skip, onTestFinished }, project);
  const server = await serve(project);
  await visit(server, "");
  await sees(/#7 open, CI failed, changes requested · seen/);
  await page.clock.setFixedTime((await project.status()).json.pullSeenAt + 90 * 60_000);
  await page.goto(`${server.url}/#/runs/${run}`);
  for (const text of [
    "CI failed",
    "lint",
    "changes requested",
    "seen 1h30m ago, so it may have changed",
  ])
    await sees(text, region("Pull request"));
});
