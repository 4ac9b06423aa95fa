// The share of the range that the built-in speaker keeps against time-based conceders.
import { between, mean, percent, play, random } from "./play.mjs";

const RANGES = 20;
const TARGET = 0.45;
const EXPONENTS = { Boulware: [2, 4, 8], linear: [1], conceder: [0.5, 0.25] };

/**
 * When a conceder reaches its limit, as the number of its turn, from 0. A responder's last turn can
 * only accept or decline, so its last offer comes one sooner.
 */
const DEADLINES = {
  "last offer": (isOpener) => (isOpener ? 5 : 4),
  "last turn": () => 5,
};

/** Whether to accept an offer, given its worth and that of the conceder's next, from 0 to 1. */
const ACCEPTANCE = {
  next: ({ offered, next }) => offered >= next,
  "next or late": ({ offered, next, round }) => offered >= next || (round >= 4 && offered >= 0),
  "next or 0.6": ({ offered, next }) => offered >= Math.min(next, 0.6),
};

function conceder(exponent, deadline, accepts) {
  return ({ limits: { price }, turns, legalActions }) => {
    const end = price.min ?? price.max;
    const round = Math.floor(turns.length / 2);
    const time = Math.min(1, round / deadline(turns.length % 2 === 0));
    const mine = Math.round(price.ideal + (end - price.ideal) * time ** exponent);
    if (turns.length === 0) return { action: "propose", terms: { price: mine } };
    const worth = (value) => (value - end) / (price.ideal - end);
    const { terms } = turns.at(-1);
    if (accepts({ offered: worth(terms.price), next: worth(mine), round }))
      return legalActions.includes("accept") ? { action: "accept" } : { action: "counter", terms };
    return { action: "counter", terms: { price: mine } };
  };
}

/**
 * Limits that overlap, in multiples of `unit`. Each ideal lies from 0.6 to 3 times the overlap away
 * from its limit.
 */
function randomRange(unit) {
  const whole = (value) => Math.round(value / unit) * unit;
  const min = whole(between(2000, 6000));
  const width = whole(min * (0.05 + random() * 0.25));
  const reach = () => whole(width * (0.6 + random() * 2.4));
  const max = min + width;
  return { buyer: { max, ideal: max - reach() }, seller: { min, ideal: min + reach() } };
}

/** Our share of the overlap, or 0 if there was no deal. We buy in every other range. */
function shareKept({ buyer, seller }, index, speaker, seat) {
  const [ours, theirs] = index % 2 === 0 ? [buyer, seller] : [seller, buyer];
  const sides = [{ limits: { price: ours } }, { limits: { price: theirs }, speaker }];
  const { state, terms } = play(...(seat === "opener" ? sides : sides.toReversed()));
  if (state !== "agreed") return 0;
  return Math.abs(terms.price - (ours.max ?? ours.min)) / (buyer.max - seller.min);
}

/** People's limits are round numbers, and a program's may be any. */
export const againstConceders = () => [100, 1].map(playInMultiplesOf).every(Boolean);

function playInMultiplesOf(unit) {
  const ranges = Array.from({ length: RANGES }, () => randomRange(unit));
  const rows = {};
  const all = [];
  for (const [family, exponents] of Object.entries(EXPONENTS))
    for (const exponent of exponents)
      for (const [until, deadline] of Object.entries(DEADLINES)) {
        const row = {};
        for (const seat of ["opener", "responder"])
          for (const [rule, accepts] of Object.entries(ACCEPTANCE)) {
            const speaker = conceder(exponent, deadline, accepts);
            const shares = ranges.map((range, index) => shareKept(range, index, speaker, seat));
            all.push(shares);
            row[`${seat}, ${rule}`] = `${percent(mean(shares))} (${percent(Math.min(...shares))})`;
          }
        rows[`${family} ${exponent}, ${until}`] = row;
      }
  console.log(`share of the range kept, with limits in multiples of ${unit}: mean (worst)`);
  console.table(rows);
  const deals = all.flat();
  const reached = deals.filter((share) => share >= TARGET).length;
  console.log(`single deals at ${percent(TARGET)} or more: ${reached} of ${deals.length}`);
  const missed = all.filter((shares) => mean(shares) < TARGET).length;
  console.log(`means below ${percent(TARGET)}: ${missed} of ${all.length}`);
  return missed === 0;
}
