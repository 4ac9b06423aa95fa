// The dashboard in real Chromium, on one store that the tests take further in turn.
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeEach, describe, expect, test } from "vitest";
import { serve } from "../serve/support.ts";
import { need } from "../support/programs.ts";
import { inOrder, Project, sideBySide, until, WRITE, writes } from "../support/project.ts";

const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";
const HIDDEN = "hidden-in-an-escape";
const SELLERS_SECRETS = /3111|3,111|GPL-3\.0|free month/;

const PLAN =
  sideBySide(
    writes("slow"),
    writes("asks"),
    writes("edits"),
    `[approval] ${writes("gated")}`,
    writes("fails"),
  ) + inOrder(`Show \\<b>bold\\</b> ${writes("last")}`);

const AGENT = `case $STEP$TRY in
  slow1) printf '\\033[31mred\\033[0m ${MARKUP}\\n'; wait_for more; echo "a later line"; wait_for finish ;;
  asks1) report '{"question": "Which one? ${MARKUP}"}'; exit ;;
  edits1) echo 2 > value; printf 'grep -q 2 value # \\033]0;${HIDDEN}\\007\\n' > tests/value.sh ;;
  gated1) report '{"notes": "Whole cents ${MARKUP}"}' ;;
  fails*) report '{"ran": "every test", "exit_code": 0}'; echo $TRY > other.txt; exit ;;
esac
${WRITE}`;

const MANDATES = {
  "../buyer.toml": `principal = "buyer"\nnetworks = ["makers"]\nintent = "Hire a developer to port a tool"
[limits]\nprice = { max = 4000, ideal = 2500 }\n`,
  "../seller.toml": `principal = "seller"\nnetworks = ["makers"]\nintent = "Developer for hire to port a tool <b>now</b>"
brief = "I have a free month."\n[limits]\nprice = { min = 3111, ideal = 6000 }\nlicence = { oneOf = ["MIT", "GPL-3.0"] }\n`,
};

let project;
let server;
let browser;
let page;
let firstRun;
/** Whatever the page should never do. */
const faults = [];

async function open(executablePath) {
  project = new Project();
  project.create(PLAN, { value: "1\n", "tests/value.sh": "grep -q 1 value\n" });
  project.agent(AGENT);
  server = await serve(project);
  browser = await chromium.launch({
    executablePath,
    env: project.env,
    args: ["--disable-gpu", "--disable-quic"],
  });
  page = await browser.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "request",
    (request) => request.url().startsWith(`${server.url}/`) || faults.push(request.url()),
  );
  await page.exposeFunction("noteFault", (fault) => faults.push(fault));
  await page.addInitScript(
    `addEventListener("securitypolicyviolation", (e) => noteFault(e.violatedDirective))`,
  );
}

beforeEach(async (context) => {
  const executablePath = need(context, "chromium");
  if (!project) await open(executablePath);
});

afterEach(() => expect(faults.splice(0)).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await project?.dispose();
});

const sees = (text, within = page) => within.getByText(text).first().waitFor();
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const region = (name) => page.getByRole("region", { name, exact: true });
const item = (name) => page.getByRole("article", { name });
const card = (id) => region("Plan").getByRole("link", { name: `Build ${id}` });
const goTo = (name) => page.getByRole("navigation").getByRole("link", { name }).click();

async function openRun() {
  await goTo("Runs");
  await page.getByRole("link", { name: /^repo \/ plan.md/ }).click();
}

describe("logging in", () => {
  test("without a login, or with a wrong token, the page says how to get in", async () => {
    await page.goto(server.url);
    await sees("Log in to proctor");
    await page.getByLabel("Link or token").fill("not-the-token");
    await press("Log in");
    await sees("That token is not the server's");
  });

  test("the link logs in for good, and its token leaves the address", async () => {
    await page.goto("about:blank");
    await page.goto(`${server.url}/#token=${server.token}`);
    await sees("No runs yet");
    expect(page.url()).toBe(`${server.url}/`);
    expect(await page.evaluate("document.cookie")).toBe("");
    expect(await page.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain(
      server.token,
    );
    await page.reload();
    await sees("No runs yet");
  });
});

describe("a run", () => {
  test("appears, and its output grows, without a reload and as plain text", async () => {
    firstRun = project.run("--wait", "--check", "sh tests/value.sh");
    await openRun();
    await sees("working", card("slow"));
    await sees("Show <b>bold</b>", card("last"));
    await card("slow").click();
    await sees(`red ${MARKUP}`);
    project.raise("more");
    await sees("a later line");
    expect(await page.locator("pre").textContent()).toContain(`red ${MARKUP}\na later line`);
    expect(await page.locator("main img, main script").count()).toBe(0);
  });

  test("an answer keeps its text and focus while the run changes, and reaches the agent", async () => {
    await goTo("Inbox");
    await page.getByLabel(`Which one? ${MARKUP}`).focus();
    await page.keyboard.type("The second");
    const changed = page.waitForResponse(
      async (reply) =>
        reply.url().includes("/overview?") && (await reply.json()).runs[0].states.completed === 2,
    );
    project.raise("finish");
    await changed;
    await page.keyboard.type(" one");
    await page.keyboard.press("Control+Enter");
    await item("Question").waitFor({ state: "detached" });
    await until(() => project.prompt("asks", 2)?.includes("The second one"));
  });

  test("a test edit is approved beside its diff", async () => {
    await sees("-grep -q 1 value", item("Test edit"));
    await sees(HIDDEN, item("Test edit"));
    expect((await project.status()).step("edits").review).toEqual(["tests/value.sh"]);
    await press("Approve", item("Test edit"));
    await item("Test edit").waitFor({ state: "detached" });
    expect((await project.status()).step("edits").review).toEqual([]);
  });

  test("a step that is approved lands, and shows its receipt", async () => {
    await press("Approve", item("Approval"));
    await item("Approval").waitFor({ state: "detached" });
    await openRun();
    await sees(/^proved/, card("gated"));
    await card("gated").click();
    await sees("test -f gated.txt", region("Receipt"));
    await sees(`Whole cents ${MARKUP}`, region("Notes for later steps"));
    await press("Diff");
    await sees("+++ b/gated.txt");
  });

  test("no page is wider than a phone", async () => {
    await page.setViewportSize({ width: 360, height: 700 });
    const width = () => page.evaluate("document.documentElement.scrollWidth");
    expect(await width()).toBe(360);
    await openRun();
    await region("Timeline").waitFor();
    expect(await width()).toBe(360);
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test("a failed step sets its claim against the measurement, and is skipped only once that is confirmed", async () => {
    await sees("failed", card("fails"));
    await firstRun;
    await card("fails").click();
    await sees("every test", region("Claimed"));
    await sees("failed, exit 1", region("Measured"));
    await press("Skip");
    await press("Go back");
    expect((await project.status()).step("fails").state).toBe("failed");
    await page.getByLabel("Tell its agent").fill("Use tabs");
    await page.getByLabel("Keep the edits so far").check();
    await press("Tell");
    await sees("starts from the edits so far");
    await press("Skip");
    await press("Skip", page.getByRole("dialog"));
    await sees(/Skipped fails.*The run is not up/s);
    await openRun();
    await sees("skipped", card("fails"));
    project.run("--check", "sh tests/value.sh");
    await sees(/^proved/, card("last"));
  });
});

describe("a deal", { tags: "slow" }, () => {
  const deal = async (...args) => (await project.proctor("deal", ...args)).exits(0);

  test("takes a message, and answers alone or in a batch", async () => {
    await page.goto(`${server.url}/#token=${server.token}`);
    project.write(MANDATES);
    await deal("add", ...Object.keys(MANDATES));
    await deal("run");
    await goTo("Inbox");
    const questions = item("Questions for buyer");
    await sees(/licence/, questions);
    await press("Yes", questions);
    await questions.waitFor({ state: "detached" });

    // The built-in agent reads no prose, so it asks about each of these.
    await goTo("Deals");
    await page.getByRole("link", { name: "buyer" }).first().click();
    await page.getByLabel("Tell your agent").fill("Be polite");
    await press("Tell");
    await sees("Be polite", page.getByRole("listitem"));
    const [{ id }] = (await deal("status", "--as", "buyer", "--json")).json.deals;
    await deal("tell", "Be quick", "--deal", id, "--as", "buyer");
    await deal("run");
    await goTo("Inbox");
    for (const hasText of [/About buyer.toml.*Be polite/, /About deal \w+ with seller.*Be quick/])
      await press("Yes", questions.filter({ hasText }));
    await questions.first().waitFor({ state: "detached" });
    await deal("run");
    await sees(
      "You set no limit on this",
      item("Deal: buyer with seller").getByRole("row", { name: "licence" }),
    );
  });

  test("is approved on a page that holds only the viewer's limits", async () => {
    await item("Deal: buyer with seller").getByRole("link").click();
    await sees("Transcript");
    const replies = [];
    page.on("requestfinished", (request) => {
      if (request.url().includes("/api/"))
        replies.push(request.response().then((reply) => reply.text()));
    });
    await page.reload();
    await sees("your maximum, 4,000", region("Offers: price"));
    await sees("<b>now</b>");
    await press("Approve these terms");
    await sees("Approved by buyer");
    page.removeAllListeners("requestfinished");

    const received = await Promise.all(replies);
    // Times and hashes may hold any digits.
    const everything = [await page.innerText("body"), ...received]
      .join()
      .replace(/[\da-f]{12,}/g, "");
    expect(everything).toContain('"max":4000');
    expect(everything).not.toMatch(SELLERS_SECRETS);
  });

  test("is caught up with after the server was gone, and the page says that it was", async () => {
    await goTo("Inbox");
    await item("Deal: seller with buyer").waitFor();
    const id = (await item("Deal: seller with buyer").getByRole("link").getAttribute("href"))
      .split("/")
      .at(-1);
    await server.stop();
    await sees("Connection lost");
    (await project.proctor("deal", "reject", id, "--as", "seller")).exits(0);
    server = await serve(project, ["--port", new URL(server.url).port]);
    await sees("Nothing waits for you");
    await sees(/^Live$/);
  });
});
