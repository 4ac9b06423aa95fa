import { BOUNDS } from "../bounds.ts";
import type { PolicyName } from "../model.ts";

interface DealPolicy {
  hasTerms: boolean;
  briefLength: number;
  /** A deal with no brief of its own runs on the standing one, and new input makes every brief stale. */
  usesStandingBrief: boolean;
  /** Every search result is opened, and each opening and each brief commits by itself. */
  opensEveryResult: boolean;
  /** Questions come in one batch of this many at most, answered whole. Null: each stands alone. */
  batch: number | null;
  /** A stalled deal, or a resumed intent, wakes a review. */
  requestsOwnReviews: boolean;
}

export const POLICIES: Record<PolicyName, DealPolicy> = {
  mandate: {
    hasTerms: true,
    briefLength: BOUNDS.brief,
    usesStandingBrief: true,
    opensEveryResult: false,
    batch: 3,
    requestsOwnReviews: false,
  },
  introduce: {
    hasTerms: false,
    briefLength: 400,
    usesStandingBrief: false,
    opensEveryResult: true,
    batch: null,
    requestsOwnReviews: true,
  },
};
