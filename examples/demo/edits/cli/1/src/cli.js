import { format } from "./format.js";
import { parse } from "./parse.js";
import { split } from "./split.js";
import { addTip } from "./tip.js";

const [amount, people, percent = 0] = process.argv.slice(2);
for (const share of split(addTip(parse(amount), Number(percent)), Number(people)))
  console.log(format(share));
