// How well the built-in speaker bargains, and how discovery grows with the number of intents.
import { DatabaseSync } from "@photostructure/sqlite";
import { importSource, median, seeded } from "./support.mjs";

const PAIRS = 1000;
const LICENCES = ["MIT", "Apache-2.0", "BSD-3-Clause", "MPL-2.0", "GPL-3.0"];

const { Host, openDatabase } = await importSource("packages/negotiation/src/index.ts");
const random = seeded(1);
const between = (low, high) => low + Math.floor(random() * (high - low + 1));
const shuffled = (items) =>
  items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);

/**
 * A buyer's and a seller's limits on a price and, in half of the pairs each, on weeks and a
 * licence.
 */
function randomPair() {
  const [buyer, seller] = [{}, {}];
  const range = (name, low, high) => {
    const [max, min] = [between(low * 1.5, high), between(low, high * 0.75)];
    buyer[name] = { max, ideal: Math.floor(max * (0.4 + random() * 0.5)) };
    seller[name] = { min, ideal: Math.ceil(min * (1.1 + random() * 0.7)) };
  };
  range("price", 1000, 8000);
  if (random() < 0.5) range("weeks", 2, 16);
  for (const side of random() < 0.5 ? [buyer, seller] : []) {
    const oneOf = shuffled(LICENCES).slice(0, between(2, 4));
    side.licence = { oneOf, ideal: oneOf[0] };
  }
  return [buyer, seller];
}

const sharedValues = (a, b) =>
  a.oneOf?.filter((value) => b.oneOf.includes(value)) ??
  Array.from({ length: Math.max(0, a.max - b.min + 1) }, (_, step) => b.min + step);

/**
 * A term's value to one side: 1 at its ideal or better, 0 at its limit, and 0.5 for any listed
 * option other than the ideal.
 */
function worth({ oneOf, ideal, min, max }, value) {
  if (oneOf) return value === ideal ? 1 : 0.5;
  return Math.min(1, (value - (min ?? max)) / (ideal - (min ?? max)));
}

/**
 * Scores the agreed `terms`, and the best possible terms, from 0 to 1. A score is the worth of each
 * term, averaged over both sides and all terms.
 */
function jointWorth([buyer, seller], terms) {
  const names = Object.keys(buyer);
  const joint = (name, value) => (worth(buyer[name], value) + worth(seller[name], value)) / 2;
  const best = (name) =>
    Math.max(...sharedValues(buyer[name], seller[name]).map((value) => joint(name, value)));
  const mean = (of) => names.reduce((sum, name) => sum + of(name), 0) / names.length;
  return { reached: mean((name) => joint(name, terms[name])), best: mean(best) };
}

async function bargaining() {
  const host = new Host(openDatabase(new DatabaseSync(":memory:")));
  const pairs = Array.from({ length: PAIRS }, randomPair);
  for (const [index, pair] of pairs.entries()) {
    // The side that is added first makes the first offer.
    for (const side of shuffled([0, 1])) {
      const mandate = {
        name: "port",
        networks: [`pair ${index}`],
        intent: `Job${index}`,
        limits: pair[side],
      };
      host.as(`side ${side} of ${index}`).add(mandate);
    }
  }
  await host.run();

  const results = pairs.map((pair, index) => ({
    pair,
    deal: host.as(`side 0 of ${index}`).deals()[0],
    overlaps: Object.keys(pair[0]).every(
      (name) => sharedValues(pair[0][name], pair[1][name]).length > 0,
    ),
  }));
  const [possible, impossible] = [true, false].map((wanted) =>
    results.filter(({ overlaps }) => overlaps === wanted),
  );
  const [agreed, wrong] = [possible, impossible].map((some) =>
    some.filter(({ deal }) => deal.state === "agreed"),
  );
  const gaps = agreed
    .map(({ pair, deal }) => jointWorth(pair, deal.terms))
    .map(({ reached, best }) => best - reached);
  const meanGap = gaps.reduce((sum, gap) => sum + gap) / gaps.length;
  console.log(`limits overlap: ${agreed.length} of ${possible.length} agreed`);
  console.log(`limits do not overlap: ${wrong.length} of ${impossible.length} agreed`);
  console.log(
    `below the best joint worth, of 1: mean ${meanGap.toFixed(3)}, worst ${Math.max(...gaps).toFixed(3)}`,
  );
  console.log(`median turns: ${median(agreed.map(({ deal }) => deal.turns.length))}`);
  return agreed.length >= possible.length * 0.95 && wrong.length === 0;
}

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

process.exitCode = [await bargaining(), discovery()].every(Boolean) ? 0 : 1;
