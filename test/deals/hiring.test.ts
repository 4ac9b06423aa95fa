import { Host } from "@proctor/negotiation";
import { expect, onTestFinished } from "vitest";
import { Store } from "../../src/store/store.ts";
import { example, TOKEN } from "../agents/a2a-support.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

/** An agreed deal at `price`, and a plan of two steps for the agent that it backs. */
async function agreed(project, price) {
  const store = new Store(project.env);
  onTestFinished(() => store.close());
  const host = new Host(store.deals);
  const [buyer, seller] = [host.as("buyer"), host.as("seller")];
  for (const principal of [buyer, seller])
    principal.add({
      name: "port",
      networks: ["tools"],
      intent: "Port a tool",
      limits: { price: { oneOf: [price] } },
    });
  await host.run();
  const [{ id, termsHash }] = buyer.deals();
  const entry = `agent = "far"\n[agents.far]\nendpoint = "${await example(project)}"\ntoken-env = "FAR_TOKEN"\ndeal = "${id}"\n`;
  project.create(inOrder(writes("a"), writes("b")), {
    "proctor.toml": `${entry}principal = "buyer"\n`,
  });
  const run = (...flags) =>
    project.start(["run", "plan.md", "--json", ...flags], { env: { FAR_TOKEN: TOKEN } });
  buyer.approve(id, termsHash);
  return { buyer, seller, id, entry, run, approve: () => seller.approve(id, termsHash) };
}

test("only an approved deal dispatches, and only verified steps make it done", {
  tags: "slow",
}, async ({ project }) => {
  const { buyer, seller, id, entry, run, approve } = await agreed(project, 5);
  project.agent(
    `test "$STEP$TRY" = b1 || ${WRITE}; touch claimed; report '{"cost_usd": 1, "no_change": "done"}'`,
  );

  expect((await run()).exits(3).json.reason).toContain("not yet approved by both");
  expect(project.starts()).toEqual([]);

  approve();
  (await run("--attempts", "1")).exits(1);
  for (const side of [buyer, seller]) expect(() => side.done(id)).toThrow("verified");
  expect(buyer.deal(id).state).toBe("approved");

  (await run()).exits(0);
  expect(seller.deal(id).state).toBe("done");

  project.write({ "proctor.toml": entry });
  expect((await run()).exits(2).all).toContain("set principal");
});

test("the price caps every run under the deal", { tags: "slow" }, async ({ project }) => {
  const { buyer, id, run, approve } = await agreed(project, 2);
  project.agent(`${WRITE}; report '{"cost_usd": 2}'`);
  approve();

  expect((await run()).exits(3).states).toEqual(["completed", "pending"]);
  expect((await run("--fresh")).exits(3).json.reason).toContain(
    "has spent $2.00 of its price of $2.00",
  );
  expect([project.starts(), buyer.deal(id).state]).toEqual([["a"], "approved"]);

  const prune = async () => (await project.proctor("clean", "--older-than", "0s")).exits(0).stdout;
  expect(await prune()).toMatch(/Kept an earlier run.*counts against the price/);
  buyer.revoke({ deal: id });
  expect(await prune()).toContain("Pruned an earlier run");
});

test("a revocation in mid-run stops the next step", { tags: "slow" }, async ({ project }) => {
  const { buyer, id, run, approve } = await agreed(project, 5);
  project.agent(`raise working; wait_for revoked; ${WRITE}`);
  approve();

  const running = run();
  await project.raised("working");
  buyer.revoke({ deal: id });
  project.raise("revoked");

  expect((await running).exits(3).json.reason).toContain("which is declined");
  expect(project.starts()).toEqual(["a"]);
});
