// Takes the pictures in docs/images from a real run. Needs a build, chromium and tmux; the fonts
// Inter and JetBrains Mono help. With a folder as its argument, it puts every page and screen there
// instead, to be looked over.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { busyRun, PROCTOR } from "../bench/sample-runs.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const gallery = process.argv[2];
const out = gallery ?? here("../docs/images");
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], {
  encoding: "utf8",
}).trim();
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-lcd-text"],
});

const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-pictures-")));
const { repo, env, run } = busyRun(dir);
const server = spawn(process.execPath, [PROCTOR, "serve", "--port", "0", "--json"], { env });
const { url, token } = JSON.parse((await once(server.stdout, "data"))[0]);
const output = (program, ...args) =>
  execFileSync(program, args, { cwd: repo, env, encoding: "utf8" });
const tmux = (...args) =>
  output("tmux", "-u", "-S", path.join(dir, "socket"), "-f", "/dev/null", ...args);

const TERMINAL_STYLE = `
  pre { display: inline-block; margin: 0; padding: 14px 12px; border-radius: 10px; background: #14171c; color: #dfe3ea;
    font: 14px/18px "JetBrains Mono", "DejaVu Sans Mono", monospace; font-variant-ligatures: none }
  span { display: inline-block; width: 8.5px }
  .sgr1 { font-weight: 700 } .sgr2 { color: #7d8694 }
  .sgr31 { color: #f7768e } .sgr32 { color: #6fd08c } .sgr33 { color: #e8bd63 } .sgr36 { color: #66c2f0 }`;

/** Draws a captured terminal screen in the browser page, with one fixed-width cell a character. */
function drawScreen(screen) {
  const pre = document.querySelector("pre");
  let codes = [];
  // biome-ignore lint/suspicious/noControlCharactersInRegex: tmux gives colours as escape sequences.
  for (const [text, sgr] of screen.matchAll(/\x1b\[([\d;]*)m|./gsu)) {
    if (sgr !== undefined) {
      const given = sgr.split(";").map(Number);
      // Codes from 40 up are background colours, which `proctor watch` never sets.
      for (const code of given.filter((code) => code < 40))
        codes = code === 0 ? [] : [...codes.filter((earlier) => code < 30 || earlier < 30), code];
    } else if (text === "\n") pre.append(text);
    else {
      const className = codes.map((code) => `sgr${code}`).join(" ");
      pre.append(Object.assign(document.createElement("span"), { textContent: text, className }));
    }
  }
}

async function screenShows(text) {
  for (let seconds = 0; !tmux("capture-pane", "-p").includes(text); seconds++) {
    if (seconds === 60) throw new Error(`The terminal did not show "${text}" within a minute.`);
    await sleep(1000);
  }
}

async function terminal(name, [width, height], ...keys) {
  tmux("resize-window", "-x", `${width}`, "-y", `${height}`);
  for (const key of keys) tmux("send-keys", key);
  await sleep(800);
  const page = await browser.newPage({
    viewport: { width: 1600, height: 900 },
    deviceScaleFactor: gallery ? 1 : 1.5,
  });
  await page.setContent(`<style>${TERMINAL_STYLE}</style><pre></pre>`);
  await page.evaluate(drawScreen, tmux("capture-pane", "-p", "-e", "-N").replace(/\n$/, ""));
  await page
    .locator("pre")
    .screenshot({ path: path.join(out, `${name}.png`), omitBackground: true });
  await page.close();
}

async function dashboard(name, hash, { width = 1280, height = 888, prepare, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width, height }, ...options });
  await page.goto(`${url}/#token=${token}`);
  await page.getByRole("navigation", { name: "Sections" }).waitFor();
  await page.goto(`${url}/#/${hash}`);
  await page.getByRole("heading").first().waitFor();
  await prepare?.(page);
  await sleep(1200);
  await page.locator(".loading").first().waitFor({ state: "detached" });
  await page.screenshot({
    path: path.join(out, `${name}.png`),
    fullPage: Boolean(gallery) && !prepare,
  });
  await page.close();
}

/** Goes to the step that has a doubt, and writes a comment below it. */
async function commentOnDoubt(page) {
  const step = page.getByRole("navigation", { name: "Outline" }).getByText("Export to CSV");
  await step.click();
  const file = page.getByRole("region", { name: "src/export.js" });
  await file.getByRole("button", { name: "Comment on line 17" }).click();
  await page.keyboard.type("Export credit notes too, with a negative total.");
  await step.click();
  await step.evaluate((entry) => entry.closest("nav").scrollBy(0, 60));
  await page.mouse.move(0, 0);
}

/** Waits until every step that can land has landed, and returns the address of the run's page. */
async function waitForLandings() {
  for (let seconds = 0; seconds < 120; seconds++) {
    await sleep(1000);
    const reply = await fetch(`${url}/api/overview`, {
      headers: { authorization: `Bearer ${token}` },
    });
    const [summary] = (await reply.json()).runs;
    if (summary?.states.completed === 7 && summary.states.failed) return `runs/${summary.run}`;
  }
  throw new Error("The run did not settle within two minutes.");
}

const reviewPageOf = (runPage) => runPage.replace("runs/", "review/");

async function everyView(runPage) {
  const deal = (...args) => output(process.execPath, PROCTOR, "deal", ...args);
  deal("add", here("../examples/deals/buyer.toml"), here("../examples/deals/seller.toml"));
  deal("run");
  const dealPage = `deals/buyer/${JSON.parse(deal("status", "--as", "buyer", "--json")).deals[0].id}`;
  const pages = {
    runs: "",
    run: runPage,
    step: `${runPage}/pdf`,
    changes: reviewPageOf(runPage),
    inbox: "inbox",
    deals: "deals",
    deal: dealPage,
  };
  for (const [name, hash] of Object.entries(pages)) {
    // The review loads only the diffs that are near the window.
    const size = name === "changes" ? { height: 6000 } : {};
    await dashboard(name, hash, size);
    await dashboard(`${name}-phone`, hash, { ...size, width: 375, colorScheme: "dark" });
  }
  await dashboard("run-dark", runPage, { colorScheme: "dark" });
  await dashboard("receipt-dark", `${runPage}/totals`, { colorScheme: "dark" });
  await dashboard("principal", "deals/buyer");
  const screens = {
    plan: [],
    step: ["Enter", "3"],
    review: ["Left", "/rounding", "Enter", "a"],
    runs: ["n", "Left"],
  };
  for (const [name, keys] of Object.entries(screens))
    await terminal(`watch-${name}`, [80, 24], ...keys);
  await terminal("watch-deals", [120, 30], "d", "Down");
}

try {
  fs.mkdirSync(out, { recursive: true });
  tmux("new-session", "-d", "sh");
  const runPage = await waitForLandings();
  const deviceScaleFactor = gallery ? 1 : 1.25;
  await dashboard("dashboard", runPage, { deviceScaleFactor });
  await dashboard("review", reviewPageOf(runPage), {
    deviceScaleFactor,
    height: 810,
    prepare: commentOnDoubt,
  });
  tmux("respawn-pane", "-k", process.execPath, PROCTOR, "watch");
  await screenShows("pdf");
  await terminal("watch", [120, 28], "/pdf", "Enter");
  if (gallery) await everyView(runPage);
} finally {
  await browser.close();
  await Promise.all([run, server].map((child) => child.kill() && once(child, "close")));
  tmux("kill-server");
  fs.rmSync(dir, { recursive: true, force: true });
}
