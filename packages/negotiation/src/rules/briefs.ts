// Which briefs a deal review may write. It can narrow what the principal granted, but never widen
// it.
import type { Brief, BriefContent, Grant, Limits, PolicyName } from "../model.ts";
import { intersection, ownValue, widenings } from "./limits.ts";
import { POLICIES } from "./policies.ts";

type BriefEntries = Pick<Grant, "limits" | "facts" | "may">;

/**
 * The most permissive brief that a deal review may write for one opportunity: its current brief,
 * plus what the principal has since typed for the whole intent. A change to the whole intent never
 * lifts a restriction typed for this opportunity.
 */
export function ceilingOf(standing: Brief, specific: Brief | null, grants: Grant[]): BriefContent {
  if (!specific) return contentOf(standing);
  const typedForDeal = mergeEntries(grants.filter(({ opportunity }) => opportunity !== null));
  const since = grants.filter(
    ({ opportunity, brief }) => opportunity === null && brief > specific.id,
  );
  const isReplaced = since.some(({ kind }) => kind === "mandate");
  const { limits = {}, facts, may } = isReplaced ? standing : mergeEntries(since);
  const dealLimits = Object.entries(typedForDeal.limits ?? {}).filter(
    ([name]) => isReplaced || Object.hasOwn(limits, name),
  );
  return amended(isReplaced ? { ...standing, facts: typedForDeal.facts ?? {} } : specific, {
    facts,
    limits: intersection(limits, Object.fromEntries(dealLimits)),
    may: may && typedForDeal.may === "discuss" ? "discuss" : may,
  });
}

/** The limits of a deal whose brief is `brief`, after what the principal has typed since. */
export function currentLimits(brief: Brief, grants: Grant[]): Limits {
  if (brief.opportunity === null) return brief.limits;
  const general = grants.filter(({ opportunity }) => opportunity === null);
  return ceilingOf({ ...brief, limits: ownLimits(general) }, brief, grants).limits;
}

/** Gives each limit that has no weight the one that it has in `earlier`. */
export function withWeights(limits: Limits, earlier: Limits): Limits {
  const entries = Object.entries(limits).map(([name, limit]) => {
    const weight = limit.weight ?? ownValue(earlier, name)?.weight;
    return [name, weight === undefined ? limit : { ...limit, weight }];
  });
  return Object.fromEntries(entries);
}

export function amended(brief: BriefContent, change: BriefEntries): BriefContent {
  const { facts = {}, limits = {}, may = brief.may } = mergeEntries([brief, change]);
  return { ...contentOf(brief), facts, limits, may };
}

/** Merges changes in order. A later entry replaces an earlier one with the same name. */
function mergeEntries(changes: BriefEntries[]): BriefEntries {
  return {
    facts: Object.fromEntries(changes.flatMap(({ facts = {} }) => Object.entries(facts))),
    limits: Object.fromEntries(changes.flatMap(({ limits = {} }) => Object.entries(limits))),
    may: changes.findLast(({ may }) => may)?.may,
  };
}

/** The limits that the principal typed themselves, except those dropped by a later mandate. */
export function ownLimits(grants: Grant[]): Limits {
  const mandate = grants.findLastIndex(({ kind }) => kind === "mandate");
  return (
    mergeEntries(
      grants.filter(({ opportunity }, index) => opportunity !== null || index >= mandate),
    ).limits ?? {}
  );
}

/**
 * Whether, since `brief` was written, the principal has withdrawn permission to agree or required
 * another fact.
 */
export function isAuthorityWithdrawn(brief: Brief, grants: Grant[]): boolean {
  const since = grants.filter((grant) => grant.brief > brief.id);
  const needs = since.findLast(({ kind }) => kind === "mandate")?.needs ?? [];
  return (
    widened({ limits: {}, needs, may: mergeEntries(since).may ?? brief.may }, brief).length > 0
  );
}

export function contentOf({ text, facts, needs, limits, may }: BriefContent): BriefContent {
  return { text, facts, needs, limits, may };
}

export function briefFault(
  next: BriefContent,
  ceiling: BriefContent,
  policy: PolicyName,
): string | null {
  const { briefLength, hasTerms } = POLICIES[policy];
  if ([...next.text].length > briefLength)
    return `A brief may have at most ${briefLength} characters.`;
  if (!hasTerms && Object.keys(next.limits).length > 0)
    return "An introduction has no terms, and so no limits.";
  const parts = widened(ceiling, next);
  return parts.length > 0 ? `Only the principal can widen ${parts.join(", ")}; ask them.` : null;
}

function widened(
  ceiling: Pick<BriefContent, "limits" | "may" | "needs">,
  next: BriefContent,
): string[] {
  return [
    ...widenings(ceiling.limits, next.limits),
    ...(ceiling.may === "discuss" && next.may === "agree" ? ["may"] : []),
    ...(ceiling.needs.every((fact) => next.needs.includes(fact)) ? [] : ["needs"]),
  ];
}
