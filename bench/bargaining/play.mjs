// Plays two speakers against each other through a real host, so that every rule applies.
import { DatabaseSync } from "@photostructure/sqlite";
import { importSource, seeded } from "../support.mjs";

const library = await importSource("packages/negotiation/src/index.ts");
export const { builtInSpeaker, Host, openDatabase } = library;

export const random = seeded(1);
// The built-in speaker draws its concessions at random. Seeding them makes the figures repeatable.
Math.random = seeded(2);

export const between = (low, high) => low + Math.floor(random() * (high - low + 1));
export const mean = (numbers) => numbers.reduce((sum, one) => sum + one, 0) / numbers.length;
export const percent = (share) => `${Math.round(share * 100)}%`;

/**
 * Plays one deal between two sides, each `{ limits, speaker }`, of which the first opens. Returns
 * the deal as the opener sees it.
 */
export function play(...sides) {
  const connection = new DatabaseSync(":memory:");
  const host = new Host(openDatabase(connection));
  const [opener, responder] = sides.map(({ limits }, seat) =>
    host.as(`seat ${seat}`).add({ name: "job", networks: ["bench"], intent: "A job", limits }),
  );
  host.beginReview(opener.id).finish({ open: [{ candidate: responder.id }] });
  host.beginReview(responder.id).finish({});
  const [{ id }] = host.as("seat 0").deals();
  for (let turn = host.beginTurn(id); turn; turn = host.beginTurn(id)) {
    const { speaker = builtInSpeaker } = sides[turn.context.turns.length % 2];
    const { outcome, cause } = turn.finish(speaker(turn.context));
    if (outcome !== "recorded") throw new Error(`A turn was ${outcome}: ${cause}`);
  }
  const deal = host.as("seat 0").deal(id);
  connection.close();
  return deal;
}
