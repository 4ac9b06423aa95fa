import { format } from "../src/format.js";
import { split } from "../src/split.js";

for (const people of [2, 3, 7]) {
  const shares = split(10000, people);
  const paid = shares.reduce((sum, share) => sum + share);
  if (paid !== 10000 || shares.length !== people) {
    console.error(`$100.00 split ${people} ways adds up to ${format(paid)}`);
    process.exit(1);
  }
}
