import { parse } from "../src/parse.js";

for (const [text, cents] of Object.entries({ 19.99: 1999, "$1,200.50": 120050 })) {
  if (parse(text) !== cents) {
    console.error(`${text} is read as ${parse(text)} cents`);
    process.exit(1);
  }
}
