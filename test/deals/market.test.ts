// @module-tag slow
import { expect } from "vitest";
import { test } from "../support/project.ts";

const mandate = (who, rest) =>
  `principal = "${who}"\nnetworks = ["town"]\nintent = "A bicycle"\n${rest}\n`;
const buyer = (who, price) =>
  mandate(who, `side = "want"\n[limits]\nprice = { oneOf = [${price}] }`);

test("a seller compares two offers, and of two approvals at once one is refused", async ({
  project,
}) => {
  const deal = (...args) => project.proctor("deal", ...args);
  const sam = (...args) => deal(...args, "--as", "sam");
  project.write({
    "sam.toml": mandate(
      "sam",
      'side = "offer"\nquantity = 1\n[limits]\nprice = { min = 300, ideal = 500 }',
    ),
    "bea.toml": buyer("bea", 350),
    "cal.toml": `${buyer("cal", 450)}[facts]\nquantity = 2\n`,
  });
  const added = (await deal("add", "sam.toml", "bea.toml", "cal.toml")).exits(0);
  expect(added.stdout).toContain("quantity is only a fact");
  expect((await deal("run")).exits(0).stdout).toContain("proctor deal offers --as sam");
  expect((await sam("offers")).exits(0).stdout).toMatch(
    /^1 .* cal .* 0\.75 +450\n2 .* bea .* 0\.25 +350\n +your limit +≥ 300$/m,
  );
  const [{ offers }] = (await sam("offers", "--json")).json.intents;
  expect(offers.map((offer) => offer.with)).toEqual(["cal", "bea"]);

  const { deals } = (await sam("status", "--json")).json;
  const tries = await Promise.all(
    deals.map((one) => sam("approve", one.id, "--terms", one.termsHash)),
  );
  expect(tries.map(({ code }) => code).sort()).toEqual([0, 1]);
  expect((await sam("status")).stdout).toContain("you have approved its whole quantity");

  const handover = await deal("invite", "bea", "--network", "town", "--handover");
  expect(handover.exits(1).stderr).toMatch(/bea cannot move yet: deal \w+ with sam is agreed/);
});

test("dates are shown plainly, and a hint names a limit that its reader has", async ({
  project,
}) => {
  const deal = (...args) => project.proctor("deal", ...args);
  const limits = {
    sam: "price = { min = 300, max = 600, ideal = 550 }\nday = { min = 2099-03-01, ideal = 2099-03-20 }",
    bea: "day = { max = 2099-03-15, ideal = 2099-03-02 }\nprice = { max = 500 }",
    cal: 'colour = { oneOf = ["red"] }',
    dee: "price = { min = 10 }",
  };
  for (const [who, table] of Object.entries(limits)) {
    const text = mandate(who, `[limits]\n${table}`);
    const isApart = who === "cal" || who === "dee";
    project.write({ [`${who}.toml`]: isApart ? text.replace("town", who) : text });
  }
  const added = await deal("add", ...Object.keys(limits).map((who) => `${who}.toml`));
  (await deal("run")).exits(0);
  const offers = (await deal("offers", "--as", "sam")).exits(0).stdout;
  expect(offers).toMatch(/^1 .* bea .* 2099-03-\d\d$/m);
  expect(added.stdout + offers + (await deal("status", "--as", "sam")).stdout).not.toContain(
    '"2099',
  );

  const hints = { sam: "price.min", bea: "day.max", cal: "colour.oneOf", dee: "price.min" };
  for (const [who, hint] of Object.entries(hints))
    expect((await deal("tell", "Hurry", "--as", who)).stdout).toContain(`--limit ${hint}=VALUE`);
});
