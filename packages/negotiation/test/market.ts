// A buyer who has opened a deal with each of two sellers, driven one run at a time.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished } from "vitest";
import { builtInReviewer, Host, openDatabase } from "../src/index.ts";

export const POLICIES = ["mandate", "introduce"];
export const INTENT = "Port a Python command-line tool to TypeScript";
export const SECRET = "We are desperate to ship before the audit.";

export function scratchFile() {
  const directory = mkdtempSync(join(tmpdir(), "deals-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return join(directory, "deals.db");
}

/**
 * `fuse.writes` is how many more statements may write before one throws. `crash` drops the
 * connection.
 */
export function connect(file = ":memory:") {
  const connection = new DatabaseSync(file);
  connection.exec("PRAGMA synchronous = OFF");
  const db = openDatabase(connection);
  const fuse = { writes: Infinity };
  const run = (...statement) => {
    if (fuse.writes-- <= 0) throw new Error("The power went.");
    return db.run(...statement);
  };
  const crash = () => connection.isOpen && connection.close();
  onTestFinished(() => void crash());
  return { host: new Host({ ...db, run }), fuse, crash };
}

export function market(policy = "mandate", { file, open = true, ...changes } = {}) {
  const { host, fuse, crash } = connect(file);
  const price = (limit) => (policy === "mandate" ? { price: limit } : {});
  const mandate = (name, change = {}) => ({
    ...{ name: "port", networks: ["tools"], intent: INTENT, policy },
    ...(name === "buyer"
      ? { brief: SECRET, limits: price({ max: 4000 }) }
      : { limits: price({ min: 2000 }) }),
    ...changes[name],
    ...change,
  });
  const [buyer, seller, rival] = ["buyer", "seller", "rival"].map((name) => host.as(name));
  for (const who of [buyer, seller, rival]) who.add(mandate(who.name));

  const intentOf = (who) => who.intents()[0];
  const beginReview = (who, executor) => host.beginReview(intentOf(who).id, executor);
  const review = (who, output = {}) => beginReview(who).finish(output);
  /** A review that brings every brief up to date, unchanged. */
  const reconfirm = (who) => {
    const run = beginReview(who);
    const deals = run.context.deals.map(({ id }) => ({ deal: id, brief: {} }));
    expect(run.finish({ deals, ...(policy === "mandate" && { standing: {} }) })).toEqual({
      outcome: "recorded",
    });
  };
  const builtInReview = async (who, speakerReads = true) => {
    const run = beginReview(who);
    const tools = {
      search: async (queries) => run.search(queries),
      brief: (update) => run.brief(update),
    };
    expect(run.finish(await builtInReviewer({ speakerReads })(run.context, tools))).toEqual({
      outcome: "recorded",
    });
  };
  const say = (id, action, amount, more = {}) =>
    host
      .beginTurn(id)
      .finish({ action, terms: amount && policy === "mandate" ? { price: amount } : {}, ...more });

  if (open) {
    const run = beginReview(buyer);
    const found = run.search(["python"]);
    run.finish(
      policy === "mandate"
        ? { open: found.map(({ id }) => ({ candidate: id })) }
        : { deals: found.map(({ deal }) => ({ deal, brief: {}, decision: "continue" })) },
    );
    for (const who of [seller, rival]) policy === "mandate" ? review(who) : reconfirm(who);
  }
  const [deal, sibling] = [seller, rival].map((who) => who.deals()[0]?.id);
  return {
    ...{ host, fuse, crash, buyer, seller, rival, deal, sibling },
    ...{ mandate, intentOf, beginReview, review, reconfirm, builtInReview, say },
  };
}

export const RECORDED = { outcome: "recorded" };
export const STALE = { outcome: "stale" };
export const refusal = (cause) => ({ outcome: "refused", cause: expect.stringMatching(cause) });
