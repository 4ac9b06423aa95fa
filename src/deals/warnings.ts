// Limits in words, and what a person should know before they approve a deal's terms.
import { type DealView, describeLimit, type Limits } from "@proctor/negotiation";
import { few } from "../text/clip.ts";
import { plain } from "../text/printable.ts";

export function limitLines(limits: Limits): string[] {
  return Object.entries(limits).map(
    ([term, limit]) => `${plain(term)}: ${plain(describeLimit(limit))}`,
  );
}

/** Empty unless the deal has agreed terms that are yet to be carried out. */
export function approvalWarnings(deal: DealView): string[] {
  if (deal.state !== "agreed" && deal.state !== "approved") return [];
  const broken = Object.entries(deal.limits).filter(([name]) => deal.outsideLimits.includes(name));
  const outside = limitLines(Object.fromEntries(broken)).map(
    (limit) => `Warning: these terms are outside your limit as it now is, ${limit}.`,
  );
  return [...outside, unnamedText(deal), alsoApprovedText(deal)].filter(Boolean);
}

export function unnamedText({ unnamedTerms }: DealView): string {
  return unnamedTerms.length > 0
    ? "Your limits do not name these terms, " +
        `so nothing has checked them: ${unnamedTerms.map(plain).join(", ")}.`
    : "";
}

function alsoApprovedText({ alsoApproved, intent }: DealView): string {
  const deals = alsoApproved.map((one) => `deal ${one.id} with ${plain(one.with)}`);
  return deals.length > 0
    ? `For ${plain(intent)} you have also approved ${few(deals, 6).join(", ")}.`
    : "";
}
