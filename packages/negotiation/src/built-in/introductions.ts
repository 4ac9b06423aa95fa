// How the built-in speaker judges an introduction: by the words that the two public intents share.
import { wordsOf } from "../rules/statements.ts";

/** Words that say nothing of what a person wants. */
const FILLER = new Set(
  `a about also am an and any anyone are as at be by can connect do find for from get has have i
  in interested into is it like look looking me meet meeting my need new of on or other others our
  people person seek seeking some someone talk that the their them they this to us want wanted we
  who with would you`.split(/\s+/),
);
/** Words that begin with the same letters, up to this many, count as one. */
const STEM_LENGTH = 5;

/** `clear` takes two shared words, or half of those in the shorter intent. */
export function matchOf(ours: string, theirs: string): "clear" | "weak" | "none" {
  const [mine, other] = [stemsOf(ours), stemsOf(theirs)];
  const shared = [...mine].filter((stem) => other.has(stem)).length;
  const fewest = Math.min(mine.size, other.size);
  if (shared === 0) return fewest === 0 ? "weak" : "none";
  return shared >= Math.min(2, fewest / 2) ? "clear" : "weak";
}

function stemsOf(text: string): Set<string> {
  const words = wordsOf(text).filter((word) => !FILLER.has(word));
  return new Set(words.map((word) => word.replace(/(?<=...)s$/, "").slice(0, STEM_LENGTH)));
}
