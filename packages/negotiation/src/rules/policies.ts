// How the two policies differ: `mandate` negotiates terms, and `introduce` only finds out whether
// two people should meet.
import { BOUNDS } from "../bounds.ts";
import type { PolicyName } from "../model.ts";

interface DealPolicy {
  hasTerms: boolean;
  briefLength: number;
  /**
   * Whether a deal with no brief of its own uses the standing brief. If so, new input from the
   * principal makes every brief out of date.
   */
  usesStandingBrief: boolean;
  /**
   * Whether a deal is opened with every search result, each opening and brief committing
   * separately.
   */
  opensEveryResult: boolean;
  /**
   * The most questions in a batch, which must be answered together. Null if each is answered alone.
   */
  batch: number | null;
  /**
   * Whether a deal review is requested automatically when a deal stalls or the intent is resumed.
   */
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
