// The dashboard on a run of 1,000 steps with 50 MB of output, against a run of 14. Needs Linux, a
// build and chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { busyRun, hugeRun, PROCTOR, writeFullLog } from "./sample-runs.mjs";
import { importSource, median } from "./support.mjs";

const ROUNDS = 9;
const SETTLE_MS = 12_000;
const IDLE_SECONDS = 20;
const TICKS_A_SECOND = 100;

const { which } = await importSource("src/process/which.ts");
const dir = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-bench-"));
const executablePath = which("chromium", process.env);
if (!executablePath) throw new Error("Install chromium, and put it on the PATH.");
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic"],
});
const children = [];

async function open(start, stepId) {
  const { env, run } = start(path.join(dir, stepId));
  const server = spawn(process.execPath, [PROCTOR, "serve", "--port", "0", "--json"], { env });
  children.push(run, server);
  const { url, token } = JSON.parse((await once(server.stdout, "data"))[0]);
  const get = async (route) =>
    (await fetch(url + route, { headers: { authorization: `Bearer ${token}` } })).json();
  const summary = async () => (await get("/api/overview")).runs[0];
  while (!(await summary())) await sleep(200);
  const page = await browser.newPage();
  await page.goto(`${url}/#token=${token}`);
  await page.waitForSelector("h1");
  const runHash = `#/runs/${(await summary()).run}`;
  return { env, page, server, summary, runHash, stepHash: `${runHash}/${stepId}` };
}

/** Milliseconds from navigating to `hash` until the first frame that shows `selector`. */
const visit = (page, hash, selector) =>
  page.evaluate(
    async ([hash, selector]) => {
      const began = performance.now();
      location.hash = hash;
      while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      return performance.now() - began;
    },
    [hash, selector],
  );

/** Milliseconds from a key press in the run's page to the next frame. */
async function type(page) {
  await page.focus("textarea");
  const began = performance.now();
  await page.keyboard.press("a");
  await page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))),
  );
  return performance.now() - began;
}

/** Measures the small and the huge run alternately, so that both meet the same machine load. */
async function compare(name, samples, measure) {
  const times = samples.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [at, sample] of samples.entries()) times[at].push(await measure(sample));
  const [small, huge] = times.map(median);
  console.log(
    `${name}: ${(huge / small).toFixed(1)} times (${huge.toFixed(0)} ms against ${small.toFixed(0)} ms)`,
  );
}

function cpuSeconds(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
}

async function idle(name, { server }) {
  const devtools = await browser.newBrowserCDPSession();
  const used = async () => {
    const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
    return [processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0), cpuSeconds(server.pid)];
  };
  await sleep(SETTLE_MS);
  const before = await used();
  await sleep(IDLE_SECONDS * 1000);
  const [inBrowser, inServer] = (await used()).map((now, at) =>
    ((100 * (now - before[at])) / IDLE_SECONDS).toFixed(1),
  );
  console.log(`Idle on ${name}: browser ${inBrowser}%, server ${inServer}% of a core`);
}

const showRun = ({ page, runHash }) => visit(page, runHash, ".graph");
const showStep = ({ page, stepHash }) => visit(page, stepHash, "pre");
const fromHome = (show) => async (sample) => {
  await visit(sample.page, "#/", ".list");
  return show(sample);
};

try {
  const samples = [await open(busyRun, "search"), await open(hugeRun, "flood")];
  const [small, huge] = samples;
  const landed = async (steps) => {
    while (((await huge.summary()).states.completed ?? 0) < steps) await sleep(1000);
  };
  await landed(500);
  for (const sample of samples) await showRun(sample);
  await compare("A key press, while steps land", samples, ({ page }) => type(page));
  await landed(999);
  await compare("Opening the run", samples, fromHome(showRun));
  await compare("Opening a step, with the log as it is kept", samples, fromHome(showStep));
  await compare(
    `Opening a step, with a log of ${writeFullLog(huge.env)} MB`,
    samples,
    fromHome(showStep),
  );
  await small.page.close();
  await idle("the step at work", huge);
  await showRun(huge);
  await idle("the run", huge);
  await huge.page.goto("about:blank");
  await idle("a blank page", huge);
} finally {
  await browser.close();
  await Promise.all(children.map((child) => child.kill() && once(child, "close")));
  fs.rmSync(dir, { recursive: true, force: true });
}
