// How well the built-in speaker bargains, and how discovery grows with the number of intents.
import { DatabaseSync } from "@photostructure/sqlite";
import { agreement } from "./bargaining/agreement.mjs";
import { againstConceders } from "./bargaining/conceders.mjs";
import { frontier } from "./bargaining/frontier.mjs";
import { Host, openDatabase, random } from "./bargaining/play.mjs";
import { median } from "./support.mjs";

/**
 * A random sentence: twelve words out of 5,000, with the common ones far more often, as in real
 * text.
 */
const sentence = () =>
  Array.from({ length: 12 }, () => `w${Math.floor(5000 ** random())}`).join(" ");

function searcherAmong(intents) {
  const db = openDatabase(new DatabaseSync(":memory:"));
  const host = new Host(db);
  const add = (name, networks) => host.as(name).add({ name: "wish", networks, intent: sentence() });
  db.write(() => {
    for (let index = 0; index < intents; index++)
      add(`principal ${index}`, [`network ${index % 4}`]);
  });
  return host.beginReview(add("searcher", ["network 0", "network 1"]).id);
}

function discovery() {
  const searchers = [10_000, 100_000].map(searcherAmong);
  const times = Array.from({ length: 21 }, () => {
    const queries = [sentence(), sentence(), sentence()];
    return searchers.map((searcher) => {
      const began = performance.now();
      if (searcher.search(queries).length !== 30) throw new Error("A search found too few.");
      return performance.now() - began;
    });
  });
  const ratio = median(times.map(([small, large]) => large / small));
  const ms = (size) => median(times.map((pair) => pair[size])).toFixed(0);
  console.log(
    `discovery: ${ms(0)} ms among 10,000, ${ms(1)} ms among 100,000, ratio ${ratio.toFixed(1)}`,
  );
  return ratio <= 15;
}

const PARTS = { agreement, conceders: againstConceders, frontier, discovery };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!chosen.every((name) => Object.hasOwn(PARTS, name)))
  throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
process.exitCode = chosen.map((name) => PARTS[name]()).every(Boolean) ? 0 : 1;
