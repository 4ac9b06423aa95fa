// How far from the Pareto frontier two built-in speakers end, with weighted terms.
import { between, mean, play, random } from "./play.mjs";

const PAIRS = 200;
const TARGET = 0.05;
/** For each term, the bounds of the seller's minimum, and of the width of the overlap. */
const TERMS = [
  ["price", [2000, 6000], [500, 1500]],
  ["days", [30, 60], [10, 20]],
  ["deposit", [400, 900], [50, 200]],
];
/** How far each ideal lies from its own limit, as a multiple of the overlap. */
const REACHES = {
  "ideals at the other's limit": () => 1,
  "ideals anywhere": () => 0.6 + random() * 1.4,
};

function randomPair(count, reach) {
  const [buyer, seller] = [{}, {}];
  for (const [name, mins, widths] of TERMS.slice(0, count)) {
    const [min, width] = [between(...mins), between(...widths)];
    const max = min + width;
    buyer[name] = { max, ideal: max - Math.round(width * reach()), weight: between(1, 9) };
    seller[name] = { min, ideal: min + Math.round(width * reach()), weight: between(1, 9) };
  }
  return [buyer, seller];
}

/** Both sides' utilities. A term is worth 0 at a side's limit, and 1 at the other side's limit. */
function utilities([buyer, seller], terms) {
  return [buyer, seller].map((side) => {
    let [sum, weights] = [0, 0];
    for (const [name, { min, max, weight }] of Object.entries(side)) {
      sum += (weight * Math.abs(terms[name] - (min ?? max))) / (buyer[name].max - seller[name].min);
      weights += weight;
    }
    return sum / weights;
  });
}

/** The frontier's corners: from the buyer's best, terms go to the seller, the cheapest first. */
function cornersOf(pair) {
  const [buyer, seller] = pair;
  const cost = (name) => buyer[name].weight / seller[name].weight;
  const order = Object.keys(buyer).sort((one, other) => cost(one) - cost(other));
  return Array.from({ length: order.length + 1 }, (_, given) => {
    const terms = order.map((name, at) => [name, at < given ? buyer[name].max : seller[name].min]);
    return utilities(pair, Object.fromEntries(terms));
  });
}

function distanceToSegment([x, y], [fromX, fromY], [toX, toY]) {
  const [dx, dy] = [toX - fromX, toY - fromY];
  const along = Math.min(
    1,
    Math.max(0, ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy)),
  );
  return Math.hypot(x - fromX - along * dx, y - fromY - along * dy);
}

function distanceToFrontier(pair, terms) {
  const [point, corners] = [utilities(pair, terms), cornersOf(pair)];
  return Math.min(...corners.slice(1).map((to, at) => distanceToSegment(point, corners[at], to)));
}

export function frontier() {
  const means = [2, 3].flatMap((count) =>
    Object.entries(REACHES).map(([label, reach]) => {
      const results = Array.from({ length: PAIRS }, (_, index) => {
        const pair = randomPair(count, reach);
        const deal = play(...(index % 2 ? pair : pair.toReversed()).map((limits) => ({ limits })));
        if (deal.state !== "agreed") throw new Error(`No deal: ${JSON.stringify(pair)}`);
        const [buyer, seller] = pair;
        const halves = Object.keys(buyer).map((name) => [
          name,
          (buyer[name].max + seller[name].min) / 2,
        ]);
        return [deal.terms, Object.fromEntries(halves)].map((terms) =>
          distanceToFrontier(pair, terms),
        );
      });
      const [ours, split] = [0, 1].map((at) => results.map((result) => result[at]));
      console.log(
        `from the frontier, ${count} terms, ${label}: mean ${mean(ours).toFixed(3)}, ` +
          `worst ${Math.max(...ours).toFixed(2)}; halving every term: ${mean(split).toFixed(3)}`,
      );
      return mean(ours);
    }),
  );
  return means.every((distance) => distance <= TARGET);
}
