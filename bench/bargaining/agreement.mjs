// Whether two built-in speakers agree exactly when their limits overlap, and how they share.
import { median } from "../support.mjs";
import { between, mean, percent, play, random } from "./play.mjs";

const PAIRS = 1000;
const LICENCES = ["MIT", "Apache-2.0", "BSD-3-Clause", "MPL-2.0", "GPL-3.0"];

const shuffled = (items) =>
  items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);

/**
 * A buyer's and a seller's limits on a price and, in half of the pairs each, on weeks and a
 * licence. In one range out of ten, the two limits are the same number.
 */
function randomPair() {
  const [buyer, seller] = [{}, {}];
  const range = (name, low, high) => {
    const max = between(low * 1.5, high);
    const min = random() < 0.1 ? max : between(low, high * 0.75);
    buyer[name] = { max, ideal: Math.floor(max * (0.4 + random() * 0.5)), weight: between(1, 9) };
    seller[name] = { min, ideal: Math.ceil(min * (1.1 + random() * 0.7)), weight: between(1, 9) };
  };
  range("price", 1000, 8000);
  if (random() < 0.5) range("weeks", 2, 16);
  for (const side of random() < 0.5 ? [buyer, seller] : []) {
    const oneOf = shuffled(LICENCES).slice(0, between(2, 4));
    side.licence = { oneOf, ideal: oneOf[0], weight: between(1, 9) };
  }
  return [buyer, seller];
}

const overlaps = ([buyer, seller]) =>
  Object.entries(buyer).every(
    ([name, { max, oneOf }]) =>
      oneOf?.some((value) => seller[name].oneOf.includes(value)) ?? max >= seller[name].min,
  );

export function agreement() {
  const results = Array.from({ length: PAIRS }, () => {
    const pair = randomPair();
    const seats = shuffled(pair);
    return { pair, opener: seats[0], deal: play(...seats.map((limits) => ({ limits }))) };
  });
  const [possible, impossible] = [true, false].map((wanted) =>
    results.filter(({ pair }) => overlaps(pair) === wanted),
  );
  const [agreed, wrong] = [possible, impossible].map((some) =>
    some.filter(({ deal }) => deal.state === "agreed"),
  );
  const shares = agreed.flatMap(({ pair: [buyer, seller], opener: { price }, deal }) => {
    const width = buyer.price.max - seller.price.min;
    const isPriceAlone = Object.keys(buyer).length === 1 && width > 0;
    return isPriceAlone ? Math.abs(deal.terms.price - (price.max ?? price.min)) / width : [];
  });
  console.log(`limits overlap: ${agreed.length} of ${possible.length} agreed`);
  console.log(`limits do not overlap: ${wrong.length} of ${impossible.length} agreed`);
  console.log(
    `the opener's share, with price alone: mean ${percent(mean(shares))}, ` +
      `none in ${shares.filter((share) => share === 0).length} of ${shares.length}`,
  );
  console.log(`median turns: ${median(agreed.map(({ deal }) => deal.turns.length))}`);
  return agreed.length === possible.length && wrong.length === 0;
}
