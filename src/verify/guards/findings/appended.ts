// Whether an edit did nothing to a test file but give it more cases.
import { contains } from "../../../syntax/nodes.ts";
import type { Outline, Span } from "../../../syntax/outline.ts";
import { blanked, tokens } from "../text.ts";
import type { TestFile } from "./cases.ts";

/**
 * Go's keywords that start a group of declarations. They lie outside the declarations' own spans.
 */
const GROUP_KEYWORD = /^(import|const|var|type)$/;
/** A function that is assigned to a property, which may replace what old tests call. */
const ASSIGNED_TO_PROPERTY = /^[\w$]+[.[]/;

/**
 * Whether an edit only added test cases. These may come with imports, and with groups, helpers and
 * constants that have new names.
 */
export function onlyAppends(before: TestFile, after: TestFile): boolean {
  const [old, next] = [before.outline, after.outline];
  if (!old || !next) return false;
  const oldBlocks = new Set([...old.tests, ...old.suites].map(({ fullName }) => fullName));
  const strings = old.literals.filter(({ kind }) => kind === "string");
  const oldWords = new Set(["_", ...tokens(blanked(before.text, [...old.comments, ...strings]))]);

  const newBlocks = [...next.tests, ...next.suites].filter(
    ({ fullName }) => !oldBlocks.has(fullName),
  );
  const newHelpers = [...next.functions, ...next.declarations].filter(
    (each) =>
      !oldWords.has(each.name) &&
      !ASSIGNED_TO_PROPERTY.test(after.text.slice(each.start, each.end)) &&
      ![...next.setups, ...next.tests].some((block) => contains(block, each)),
  );
  const rest = (text: string, { comments, imports }: Outline, added: Span[] = []) =>
    tokens(blanked(text, [...comments, ...imports, ...added]))
      .filter((token) => !GROUP_KEYWORD.test(token))
      .join(" ");
  return rest(before.text, old) === rest(after.text, next, [...newBlocks, ...newHelpers]);
}
