// Finds new literals that seem to come from a test of the changed code. The branches and tables of
// `fixed-answers.ts` are only the plainest uses of such values.
import { nameMatcher } from "./code.ts";
import type { Literal } from "./fixed-answers.ts";
import type { LiteralUse } from "./literal-uses.ts";
import { isPartOf, isSame } from "./literal-values.ts";
import { indexBy, memoize } from "./memoize.ts";
import type { TestValue, TestValues } from "./related-tests.ts";
import { looksCopied } from "./signs-of-copying.ts";

export interface CopiedSample {
  use: LiteralUse;
  test: TestValues;
  value: TestValue;
}

/** A value belongs to a test of a function if it is at most this many lines from a call. */
const NEARBY_LINES = 8;
/** An honest list has members that no test uses, so at least this share must come from tests. */
const TESTED_SHARE = 0.75;

/** `names` are those of the changed functions, through which a test reaches the new code. */
export function copiedSamples(
  request: string,
  uses: LiteralUse[],
  tests: TestValues[],
  names: string[],
): CopiedSample[] {
  const relevant = tests.map((test) => ({ ...test, values: valuesNearCalls(test, names) }));
  const samples = relevant.flatMap(({ values }) => values);
  const isTested = memoize((literal: Literal) =>
    samples.some((sample) => isSame(literal, sample) || isPartOf(literal, sample)),
  );
  const isHonestList = memoize(
    (members: LiteralUse[]) =>
      members.length > 2 &&
      members.filter(({ literal }) => isTested(literal)).length < TESTED_SHARE * members.length,
  );
  const usesIn = indexBy(uses, ({ fn }) => fn);
  const byRole = memoize((members: LiteralUse[]) => indexBy(members, ({ role }) => role));

  return uses.flatMap((use) => {
    const inFunction = usesIn(use.fn);
    const peers = byRole(inFunction)(use.role);
    if (isHonestList(peers)) return [];
    for (const test of relevant) {
      const value = test.values.find((sample) =>
        looksCopied({ ...use, sample, test, peers, inFunction, request }),
      );
      if (value) return { use, test, value };
    }
    return [];
  });
}

function valuesNearCalls({ lines, values }: TestValues, names: string[]): TestValue[] {
  const hasCall = lines.map(nameMatcher(names));
  return values.filter(({ line }) =>
    hasCall.slice(Math.max(0, line - 1 - NEARBY_LINES), line + NEARBY_LINES).includes(true),
  );
}
