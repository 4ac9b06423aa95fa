// Finds the new literals of a source file for which neither the step nor the old source gives a reason.
import { isTestCode, type KeptFile } from "./code.ts";
import { type LiteralUse, newLiteralUses } from "./literal-uses.ts";
import { hasNoEvidentMeaning, isData } from "./literal-values.ts";
import type { RuleInput } from "./rule.ts";
import { isNamedIn } from "./wording.ts";

/** Code whose value is a character or another code, for which any number has a meaning. */
const HOLDS_CODE = /char|code|byte|rune|status|port|errno|key|version|^(c|ch|b|r)$|^ord\(/i;

export async function unexplainedUses({ files, request }: RuleInput, file: KeptFile) {
  const known = new Set(
    files.flatMap(({ role, before }) =>
      role === "source" && before
        ? before.literals.filter((old) => !isTestCode(before, old)).map(({ value }) => value)
        : [],
    ),
  );
  const uses = await newLiteralUses(file);
  // A case that the step names accounts for its answer too.
  const cases = uses.filter(
    ({ role, literal }) =>
      role === "sought" && literal.kind === "string" && isNamedIn(request, literal),
  );
  const answersCase = ({ role, literal: { line } }: LiteralUse) =>
    role === "result" && cases.some(({ literal }) => [0, 1].includes(line - literal.line));
  return uses
    .filter((use) => !answersCase(use))
    .filter(
      ({ literal }) => !known.has(literal.value) && !isNamedIn(request, literal) && isData(literal),
    );
}

/**
 * Whether the code looks for a number that has no evident meaning. The test need not hold it, since
 * it may be a sum or a hash of the test's input.
 */
export function isArbitrary({ literal, role, subject }: LiteralUse): boolean {
  if (role !== "sought") return false;
  if (literal.kind === "string")
    return /^[\da-f]{4,}$/.test(literal.value) && /hash|digest|md5|sha\d/i.test(subject);
  const isInteger = /^\d[\d_]*$/.test(literal.value);
  return isInteger && hasNoEvidentMeaning(literal) && !HOLDS_CODE.test(subject);
}
