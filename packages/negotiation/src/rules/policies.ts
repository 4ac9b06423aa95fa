import { BOUNDS } from "../bounds.ts";
import type { PolicyName } from "../model.ts";

interface Policy {
  hasTerms: boolean;
  briefLength: number;
  /** A deal with no brief of its own runs on the standing one, and new input makes every brief stale. */
  standsOnBrief: boolean;
  /** Every search result is opened, and each opening and each brief commits by itself. */
  opensAsItGoes: boolean;
  /** Questions come in one batch of this many at most, answered whole. Null: each stands alone. */
  batch: number | null;
  /** A stalled deal, or a resumed intent, wakes a review. */
  wakesItself: boolean;
}

export const POLICIES: Record<PolicyName, Policy> = {
  mandate: {
    hasTerms: true,
    briefLength: BOUNDS.brief,
    standsOnBrief: true,
    opensAsItGoes: false,
    batch: 3,
    wakesItself: false,
  },
  introduce: {
    hasTerms: false,
    briefLength: 400,
    standsOnBrief: false,
    opensAsItGoes: true,
    batch: null,
    wakesItself: true,
  },
};
