/**
 * What the dashboard says of deals is true, and what it does is what the person saw.
 * @module-tag slow
 */
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { builtInSpeaker, Host } from "@proctor/negotiation";
import { expect } from "vitest";
import { Store } from "../../src/store/store.ts";
import { serve } from "../serve/support.ts";
import { test } from "../support/project.ts";
import { openPage } from "./browser-support.ts";

const mandate = (side, price, more = {}) => ({
  name: "bike",
  networks: ["town"],
  intent: side === "want" ? "I want a bicycle" : "A bicycle for sale",
  side,
  limits: { price },
  ...more,
});

/** The deals of the project's store, or of the one that `env` names, with these mandates. */
function hostOf({ onTestFinished }, project, mandates, env = {}) {
  const store = new Store({ ...project.env, ...env });
  onTestFinished(() => store.close());
  const host = new Host(store.deals);
  for (const [name, one] of Object.entries(mandates)) host.as(name).add(one);
  return host;
}

async function dashboardOf(context, project, env = {}) {
  const [server, view] = await Promise.all([serve(project, [], env), openPage(context, project)]);
  return {
    ...view,
    go: (route) => view.visit(server, route),
    card: (name) => view.page.getByRole("article", { name }),
    dialog: view.page.getByRole("dialog"),
  };
}

test("offers are compared, and each act falls once on what was shown", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const context = { skip, onTestFinished };
  const host = hostOf(context, project, {
    bea: mandate("want", { max: 4000, ideal: 2500 }, { quantity: 1 }),
    cal: mandate("offer", { oneOf: [3500] }),
    dee: mandate("offer", { oneOf: [3000] }),
    eve: mandate("offer", { oneOf: [9000] }),
  });
  // Eve asks her price once, and then stops to ask her principal.
  await host.run({
    speaker: (turn) =>
      turn.principal === "eve" && turn.turns.length > 1
        ? { question: "Lower?" }
        : builtInSpeaker(turn),
  });
  const bea = host.as("bea");
  const dealWith = (name) => bea.deals().find((deal) => deal.with === name);
  const { page, sees, press, region, go, card, dialog } = await dashboardOf(context, project);

  await go("deals/bea");
  await sees("your limit", region("Offers for bike"));
  const rows = await region("Offers for bike").getByRole("row").allInnerTexts();
  expect(rows.map((row) => row.replace(/\s+/g, " ").trim())).toEqual([
    "Rank With Offered by Score price State",
    expect.stringMatching(/^1 dee both sides .* 3,000 to approve$/),
    expect.stringMatching(/^2 cal both sides .* 3,500 to approve$/),
    expect.stringMatching(/^3 eve eve .* 9,000 Outside your limit paused$/),
    "your limit ≤ 4,000",
    "your ideal 2,500",
  ]);

  await press("Set limits");
  const most = dialog.getByRole("group", { name: "price" }).getByLabel("At most");
  await most.fill("3,200");
  await press("Save limits");
  await sees("The limit on price needs a plain number", dialog);
  await most.fill("3200");
  await press("Save limits");
  await sees("price: at most 3200, ideally 2500", region("Your limits"));
  await sees(/Deal \w+ with cal was agreed outside your limit on price/);
  await sees("Set price to at most 3200", region("You and your agent"));

  await press("Set limits");
  await most.fill("3900");
  bea.amend({ limits: { price: { max: 3100 } } });
  await press("Save limits");
  await dialog.waitFor({ state: "detached" });
  await sees("Nothing was done");
  expect(bea.intents()[0].standing.limits.price.max).toBe(3100);

  await go(`deals/bea/${dealWith("cal").id}`);
  await sees("outside your limit as it now is");
  await press("Reject");
  bea.amend({ limits: { price: { max: 3600 } } });
  await sees("at most 3600");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await sees("Nothing was done, because the deal with cal has changed");
  expect(dealWith("cal").state).toBe("agreed");

  await go("inbox");
  await card("Deal: bea with dee").getByRole("button", { name: "Approve" }).dblclick();
  await sees(/You have approved deal \w+ with dee. It waits for dee to approve/);
  await card("Deal: bea with").first().waitFor({ state: "detached" });
  expect(["cal", "dee"].map((name) => dealWith(name).approvedBy)).toEqual([[], ["bea"]]);

  await go(`deals/bea/${dealWith("cal").id}`);
  await sees("It waits for your other deals");
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
  await press("Withdraw");
  await press("Withdraw", dialog);
  await sees("It has ended");
  expect(dealWith("cal").state).toBe("declined");
});

test("questions, stuck deals and failing agents need their person until dealt with", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const context = { skip, onTestFinished };
  const seller = mandate("offer", { min: 3000, ideal: 5000 });
  const host = hostOf(context, project, {
    bea: mandate("want", { max: 4000 }),
    cal: seller,
    dee: seller,
    eve: seller,
  });
  const bea = host.as("bea");
  const dealWith = (name) => bea.deals().find((deal) => deal.with === name);
  const speaker = (turn) => {
    if (turn.principal !== "bea") return builtInSpeaker(turn);
    if (turn.counterpart.principal === "eve") throw new Error("The chain came off.");
    return { question: "May it be red?", yesOrNo: true };
  };
  await host.run({ speaker });
  const { page, sees, press, region, go, card } = await dashboardOf(context, project);

  await go(`deals/bea/${dealWith("cal").id}`);
  await sees("It waits for your answer");
  await press("No", card("with cal"));
  await sees(/^no$/, region("You and your agent"));
  await sees(/Your agent asked, about deal \w+ with cal/, region("You and your agent"));

  await go("inbox");
  await press("Yes", card(/Questions for bea, about deal \w+ with dee/));
  await card("Questions").waitFor({ state: "detached" });
  expect(
    bea
      .intents()[0]
      .questions.map(({ answer }) => answer)
      .sort(),
  ).toEqual(["no", "yes"]);
  await sees("The chain came off.", card("Stuck: bea with eve"));
  expect(await page.title()).toContain("(1)");
  await press("Try again", card("Stuck: bea with eve"));
  await sees("Nothing waits for you");

  const model = await modelOn(context, () => 401);
  await project.start(["deal", "run", ...model.flags, "--reviewer", "built-in"], model);
  await sees(/answered 401.*Check the key in KEY/s, card("Failing agent").first());
  await sees(/It holds up deal \w+ with/, card("Failing agent").first());
  await sees("try again with proctor deal run", card("Failing agent").first());
});

test("a batch has a card for each deal, and is recorded whole", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const context = { skip, onTestFinished };
  const seller = mandate("offer", { min: 3000 });
  const host = hostOf(context, project, {
    bea: mandate("want", { max: 4000 }),
    cal: seller,
    dee: seller,
  });
  const bea = host.as("bea");
  await host.run({ speaker: () => ({ action: "propose", terms: { price: 3500 } }) });
  const [cal, dee] = ["cal", "dee"].map((name) => bea.deals().find((deal) => deal.with === name));
  const ask = [
    { deal: cal.id, text: "May it be red?", yesOrNo: true },
    { deal: dee.id, text: "Which size?" },
    { deal: dee.id, text: "With a bell?", yesOrNo: true },
  ];
  bea.wake();
  await host.run({ reviewer: ({ principal }) => (principal === "bea" ? { ask } : {}) });
  const answers = () => bea.intents()[0].questions.map(({ answer }) => answer);
  const { page, sees, press, go, card } = await dashboardOf(context, project);

  await go("inbox");
  const about = (deal) => card(`Questions for bea, about deal ${deal.id} with ${deal.with}`);
  await sees("Which size?", about(dee));
  await press("Yes", about(cal));
  await page.reload();
  await sees("Not sent yet", about(cal));
  expect(answers()).toEqual([null, null, null]);
  await about(cal).getByRole("button", { name: "Change answer" }).press("Enter");
  await about(cal).getByRole("button", { name: "No", exact: true }).press("Enter");

  await about(cal).getByRole("link", { name: "with dee" }).press("Enter");
  await sees("With dee", page.getByRole("heading", { level: 1 }));
  await page.getByLabel("Which size?").fill("Large");
  expect(await card("Questions").count()).toBe(1);
  await page.getByRole("group", { name: "With a bell?" }).getByLabel("Yes").check();
  await press("Answer all");
  await sees("3 answers recorded");
  expect(answers()).toEqual(["no", "Large", "yes"]);
});

/** A model on loopback. `script` gets the system prompt and the data, and gives a reply or a status. */
async function modelOn({ onTestFinished }, script) {
  const server = http.createServer(async (request, response) => {
    const { messages } = await json(request);
    const reply = script(messages[0].content, JSON.parse(messages.at(-1).content));
    if (typeof reply === "number") return response.writeHead(reply).end("{}");
    const message = { role: "assistant", content: JSON.stringify(reply) };
    response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return {
    flags: ["--speaker", "local:m", "--base-url", url, "--key-env", "KEY"],
    env: { KEY: "not-a-real-key" },
  };
}

test("a model narrows a limit after a message from the page, and is then held to it", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const context = { skip, onTestFinished };
  const host = hostOf(context, project, {
    bea: mandate("want", { max: 4000 }),
    sam: mandate("offer", { min: 2000 }),
  });
  host.as("bea").handover("model");
  // Sam asks 3,800, which is within the limit that Bea typed, and then meets her price.
  const sam = ({ turns }) =>
    turns.length === 0
      ? { action: "propose", terms: { price: 3800 } }
      : { action: "counter", terms: turns.at(-1).terms };
  await host.run({ speaker: sam });
  const [{ id }] = host.as("bea").deals();
  expect(host.as("bea").deal(id).terms).toEqual({ price: 3800 });
  const { sees, press, region, go, page } = await dashboardOf(context, project);

  await go(`deals/bea/${id}`);
  await page.getByLabel("Tell your agent").fill("Lower my maximum to 3000");
  await press("Tell");
  await sees("It waits for your agent");
  await sees("price: at most 4000", region("Your brief"));

  const moves = [{ action: "accept" }, { action: "counter", terms: { price: 3000 } }];
  const model = await modelOn(context, (system) => {
    if (system.includes('{"queries"')) return { queries: [] };
    if (system.includes("Take one turn")) return moves.shift() ?? { action: "accept" };
    const max = Number(/Lower my maximum to (\d+)/.exec(system)[1]);
    return {
      deals: [{ deal: id, brief: { limits: { price: { max } } } }],
      say: [{ text: `Your maximum is now ${max}.`, deal: id }],
    };
  });
  const run = () => project.start(["deal", "run", "--executor", "model", ...model.flags], model);
  expect((await run()).exits(0).stdout).toMatch(/turn was refused.*outside your limits: price/s);
  await sees("Your maximum is now 3000.", region("You and your agent"));
  await sees("price: at most 3000", region("Your brief"));
  await host.run({ speaker: sam });
  (await run()).exits(0);
  expect(host.as("bea").deal(id)).toMatchObject({ state: "agreed", terms: { price: 3000 } });
  await sees("It waits for you to approve");
});

test("a guest's page follows the host, and says when that was last heard from", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const context = { skip, onTestFinished };
  const home = { PROCTOR_HOME: path.join(project.dir, "guest-store") };
  const host = hostOf(context, project, { sam: mandate("offer", { min: 3000, ideal: 5000 }) });
  hostOf(context, project, { bea: mandate("want", { max: 4000 }) }, home);
  await host.run();
  const [{ url }, invited] = await Promise.all([
    serve(project),
    project.proctor("deal", "invite", "bea", "--network", "town", "--json"),
  ]);
  const env = { ...home, PROCTOR_DEAL_TOKEN: invited.json.token };
  (await project.start(["deal", "join", url, "--as", "bea"], { env })).exits(0);
  (await project.start(["deal", "run", "--wait", "1s"], { env: home })).exits(0);
  const { sees, go } = await dashboardOf(context, project, home);

  await go("deals/bea");
  await sees(/This is a copy of the record at .* It was last heard from at .* UTC/);
  host.as("sam").reject(host.as("sam").deals()[0].id);
  await sees("sam withdrew.");
});
