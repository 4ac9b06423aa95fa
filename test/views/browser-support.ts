// A page of the dashboard in real Chromium, which fails its test on any error or breach of its CSP.
import { chromium } from "playwright-core";
import { expect } from "vitest";
import { need } from "../support/programs.ts";

export async function openPage(context, project, options = {}) {
  const browser = await chromium.launch({
    executablePath: need(context, "chromium"),
    env: project.env,
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await browser.newPage(options);
  // This only catches a hang, so it leaves ample room for a busy machine.
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.exposeFunction("noteFault", (fault) => faults.push(fault));
  await page.addInitScript(
    `addEventListener("securitypolicyviolation", (e) => noteFault(e.violatedDirective))`,
  );
  context.onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  return {
    page,
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    region: (name) => page.getByRole("region", { name, exact: true }),
    /** Keeps requests to `url` from the server until `release`. `asked` resolves at the first. */
    async hold(url) {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      const asked = page.waitForRequest(url);
      await page.route(url, (route) => released.then(() => route.continue()));
      return { asked, release };
    },
    /** Logs in, and goes to a route such as `runs/ID`. */
    async visit({ url, token }, route) {
      await page.goto(`${url}/#token=${token}`);
      await page.getByRole("navigation", { name: "Sections" }).waitFor();
      await page.goto(`${url}/#/${route}`);
    },
  };
}
