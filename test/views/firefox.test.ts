/** @module-tag slow */
// The dashboard in Debian's Firefox, through WebDriver BiDi. Puppeteer drives it, because Playwright
// opens every page with a command that Firefox ESR does not have.
import net from "node:net";
import puppeteer from "puppeteer-core";
import { expect, onTestFinished } from "vitest";
import { serve } from "../serve/support.ts";
import { need } from "../support/programs.ts";
import { inOrder, item, test, until, WRITE, writes } from "../support/project.ts";
import { listen } from "./network-support.ts";

async function openFirefox(skip, { env }) {
  const executablePath = need({ skip }, "firefox-esr");
  // Firefox's own services are sent to a proxy that hangs up. Loopback is never proxied.
  const port = await listen(net.createServer((socket) => socket.destroy()));
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    env,
    timeout: 120_000,
    defaultViewport: { width: 1280, height: 1200 },
    extraPrefsFirefox: {
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": port,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": port,
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
    },
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.exposeFunction("noteFault", (fault) => faults.push(fault));
  await page.evaluateOnNewDocument(() =>
    addEventListener("securitypolicyviolation", (event) => noteFault(event.violatedDirective)),
  );
  const textOf = (selector) =>
    page.$$eval(selector, (found) => found.map((one) => one.textContent).join("\n"));
  return {
    page,
    faults,
    sees: (text, selector = "body") =>
      expect.poll(() => textOf(selector), { interval: 200 }).toMatch(text),
    press: (name) => page.locator(`::-p-aria([name="${name}"][role="button"])`).click(),
    follow: (selector) => page.locator(selector).click(),
  };
}

test("in Firefox, a person logs in, follows a run, reviews it, comments and approves", async ({
  project,
  skip,
}) => {
  project.create(inOrder(item("tax", "accept: test -f tax.js"), `${writes("ship")} [approval]`));
  project.agent(`case $STEP in
  tax) echo "first line"; wait_for more; echo "second line"; wait_for finish
    printf 'export function taxOn(total) {\\n  throw new Error("not implemented");\\n}\\n' > tax.js ;;
  *) ${WRITE} ;;
esac`);
  const server = await serve(project);
  const { page, faults, sees, press, follow } = await openFirefox(skip, project);
  await page.goto(server.url);
  await page.locator("main input").fill(server.token);
  await press("Log in");
  await sees("No runs yet");

  const run = project.run("--wait");
  await follow('main a[href^="#/runs/"]');
  const card = '[aria-label="Plan"] a[href$="/tax"]';
  await sees("working", card);
  await follow(card);
  await sees("first line");
  project.raise("more");
  await sees("second line");
  await follow("a.crumb:last-of-type");
  await sees("working", card);
  project.raise("finish");
  await sees(/(?<!un)proved/, card);

  await follow('a[href^="#/review/"]');
  await sees("proved by its check, 1 doubt", '[aria-label="Step: Build tax"]');
  await sees(/doubt/i, '[aria-label="tax.js"] [role="note"]');
  await sees("throw", '[aria-label="tax.js"] .syntax-keyword');
  await press("Comment on line 2");
  await page.waitForSelector("textarea:focus");
  await page.keyboard.type("Work out the tax");
  await page.reload();
  await press("Send 1 comment");
  await until(() => project.prompt("comments-1")?.includes("Work out the tax"));
  expect(project.prompt("comments-1")).toMatch(/On tax\.js:2 .*\n> .*not implemented/);
  await sees("The branch has moved");

  await press("Approve");
  await until(() => project.starts().includes("ship"));
  expect((await run).exits(0).states).toEqual(["completed", "completed", "completed"]);
  await sees(/^Live$/, ".connection");
  // Firefox reports an event stream that fails, as it must before the login, like a script's error.
  expect(faults.filter((fault) => !fault.includes(`${server.url}/api/events`))).toEqual([]);
});
