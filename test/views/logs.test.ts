// Logs of any length: their pages and search, and the two views that show them.
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { LogFile } from "../../src/process/log-file.ts";
import { logPage, searchLog } from "../../src/queries/log.ts";
import { serve } from "../serve/support.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";
import { openPage } from "./browser-support.ts";
import { watch } from "./watch-support.ts";

function pagesOf(file, direction) {
  const pages = [logPage(file, direction === "forwards" ? { from: 0 } : {})];
  while (pages.at(-1).end < pages.at(-1).size)
    pages.push(logPage(file, { from: pages.at(-1).end }));
  while (pages[0].start > 0) pages.unshift(logPage(file, { before: pages[0].start }));
  return pages;
}

test("pages add up to the log in either direction, and split no character", ({ project }) => {
  const file = path.join(project.dir, "log");
  const piece = fc.tuple(fc.constantFrom("a", "é", "😀", "ab\n", "\n"), fc.nat(50_000));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
      const text = pieces.map(([unit, times]) => unit.repeat(times)).join("");
      fs.writeFileSync(file, text);
      for (const direction of ["forwards", "backwards"])
        expect(
          pagesOf(file, direction)
            .map((page) => page.text)
            .join("") === text,
        ).toBe(true);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("a search ignores case and colours, and finds text that a page's end splits", ({
  project,
}) => {
  const file = path.join(project.dir, "log");
  fs.writeFileSync(file, `one\nNee\x1b[31mdle\n${"x".repeat(65_532)}needle\nneed\nle`);
  expect(searchLog(file, "needle")).toEqual({ lines: [4, 16 + 65_535], total: 2 });
  expect(searchLog(`${file}-missing`, "needle").total).toBe(0);
});

test("a line keeps its position while the kept end of a cut log moves on", ({ project }) => {
  const file = path.join(project.dir, "log");
  const filler = (megabytes) => `${"x".repeat(1023)}\n`.repeat(megabytes * 1024);
  for (const after of [0.25, 0.75]) {
    const log = new LogFile(file);
    log.write(`${filler(6)}needle\n${filler(after)}`);
    log.close();
    expect(searchLog(file, "needle").lines).toEqual([6 * 2 ** 20]);
    expect(logPage(file, { from: 6 * 2 ** 20 }).text).toMatch(/^needle\n/);
    const { cut, size } = logPage(file, {});
    expect(cut).toEqual({ start: 4 * 2 ** 20, end: size - 2 ** 20 });
    expect(logPage(file, { from: cut.start + 1 }).start).toBe(cut.end);
  }
});

/** Prints 6 MB, of which proctor cuts the middle, and then more at each of two flags. */
async function startLongLog(project) {
  project.create(inOrder(writes("a")));
  const lines = (range) => `seq -f 'line %06g ${"of output ".repeat(4)}' ${range}`;
  project.agent(`${lines("1 120000")}; raise printed; wait_for more; ${lines("120001 122000")}
raise grown; wait_for finish; echo "last words"; ${WRITE}`);
  const running = project.run();
  await project.raised("printed");
  return { running };
}

test("the dashboard pages, searches and saves a long log, and keeps the place", {
  tags: "slow",
}, async ({ project, skip }) => {
  const { running } = await startLongLog(project);
  const { run } = (await project.status()).json;
  const { page, visit, sees, press } = await openPage({ skip, onTestFinished }, project);
  await visit(await serve(project), `runs/${run}/a`);
  const log = page.getByRole("log");
  /** The number of the line at the top or the bottom of the view. */
  const lineAt = (edge) =>
    log.evaluate((box, edge) => {
      box.scrollIntoView();
      const { left, top, bottom } = box.getBoundingClientRect();
      const y = edge === "top" ? top + 20 : bottom - 20;
      const { startContainer, startOffset } = document.caretRangeFromPoint(left + 14, y);
      return Number(/\d+/.exec(startContainer.textContent.slice(startOffset)));
    }, edge);
  await expect.poll(() => lineAt("bottom")).toBe(120_000);
  await sees(/bytes of its middle are left out/);

  // Scrolling to the top of what is loaded fetches more above it, and moves nothing.
  const first = Number(/\d+/.exec(await log.textContent()));
  await log.evaluate((box) => box.scrollTo(0, 0));
  await sees(`line ${first - 1} `, log);
  expect(await lineAt("top")).toBe(first);
  await log.evaluate((box) => box.scrollTo(0, box.scrollHeight - 2 * box.clientHeight));
  const place = await lineAt("top");
  project.raise("more");
  await sees("line 120001", log);
  expect(await lineAt("top")).toBe(place);

  const search = page.getByLabel("Search the log");
  await search.fill("LINE 00500");
  await search.press("Enter");
  await sees("1 of 10 lines");
  await search.press("Shift+Enter");
  await sees("10 of 10 lines");
  await expect.poll(() => log.locator(".found").textContent()).toMatch(/^line 005009/);
  expect(await lineAt("top")).toBeLessThan(5009);
  expect(await lineAt("bottom")).toBeGreaterThan(5009);

  // The first 4 MB end within line 79,138.
  await search.fill("line 079137");
  await search.press("Enter");
  await sees(/Proctor left out [\d,]+ bytes here/, log);
  await log.press("Home");
  await expect.poll(() => lineAt("top")).toBe(1);
  await press("End");
  await expect.poll(() => lineAt("bottom")).toBe(122_000);
  project.raise("finish");
  (await running).exits(0);
  await sees("last words", log);

  const [download] = await Promise.all([page.waitForEvent("download"), press("Download")]);
  expect(download.suggestedFilename()).toBe("a-1-output.txt");
  const stored = path.join(project.env.PROCTOR_HOME, "logs", run, "1.output.log");
  expect(fs.readFileSync(await download.path()).equals(fs.readFileSync(stored))).toBe(true);
});

test("the dashboard's log misses no scroll and no last words, whenever they come", {
  tags: "slow",
}, async ({ project, skip }) => {
  const { running } = await startLongLog(project);
  const { run } = (await project.status()).json;
  const { page, visit, sees, press, region, hold } = await openPage(
    { skip, onTestFinished },
    project,
  );
  await page.clock.install();
  await visit(await serve(project), `runs/${run}/a`);
  const log = page.getByRole("log");
  const scrollTo = (top) =>
    log.evaluate(
      (box, top) =>
        new Promise((resolve) => {
          box.addEventListener("scroll", () => resolve(), { once: true });
          box.scrollTo(0, top);
        }),
      top,
    );
  await sees("line 120000", log);

  // The reader reaches the top while the page is asking whether the log has grown.
  const first = Number(/\d+/.exec(await log.textContent()));
  const { asked, release } = await hold(/\/log\?.*from=/);
  await asked;
  await scrollTo(0);
  release();
  await sees(`line ${first - 1} `, log);

  // New lines are drawn after the reader has scrolled, but before the browser has said so.
  await press("End");
  await log.getByText(`line ${first - 1} `).waitFor({ state: "detached" });
  const place = await log.evaluate((box) => {
    addEventListener("scroll", (event) => event.stopPropagation(), { capture: true, once: true });
    box.scrollBy(0, -box.clientHeight);
    return box.scrollTop;
  });
  project.raise("more");
  await sees("line 120001", log);
  expect(await log.evaluate((box) => box.scrollTop)).toBe(place);

  // The agent ends while the reader is far from the end.
  await press("End");
  await sees("line 122000", log);
  await scrollTo(5000);
  project.raise("finish");
  (await running).exits(0);
  await sees("test -f a.txt", region("Measured"));
  await page.clock.runFor(5000);
  await scrollTo(10 ** 7);
  await sees("last words", log);
});

test("watch reaches and searches all of a long log", { tags: "slow" }, async ({
  project,
  skip,
}) => {
  await startLongLog(project);
  const { press, type, shows } = await watch({ skip, onTestFinished }, project);
  await shows(/Build a/);
  await press("Enter");
  await shows(/line 120000/);
  await press("k");
  await shows(/line 119999[^\n]*\n╰.*paused/);
  await press("g");
  await shows(/line 000001/);
  await press("/");
  await type("LINE 07913");
  await press("Enter");
  await shows(/line 079130.*Proctor left out [\d,]+ bytes here.*1 of \d lines/s);
  await press("n");
  await shows(/2 of \d lines/);
  project.raise("more");
  await press("G");
  await shows(/line 122000/);
});
