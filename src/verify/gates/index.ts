import { conflictMarkersGate } from "./conflict-markers.ts";
import { credentialsGate } from "./credentials.ts";
import { doubtsGate } from "./doubts.ts";
import type { Gate } from "./gate.ts";
import { gradeGate } from "./grade.ts";
import { guardedFilesGate } from "./guarded-files.ts";
import { ownChecksGate } from "./own-checks.ts";
import { planChecksGate } from "./plan-checks.ts";
import { proofGate } from "./proof.ts";
import { reviewerGate } from "./reviewer.ts";
import { setupGate } from "./setup.ts";
import { tricksGate } from "./tricks.ts";

/**
 * Verification, in order. A candidate lands only if it passes every gate, and its batch then passes
 * the neighbours' checks (`../neighbour-checks.ts`).
 */
export const GATES: Gate[] = [
  conflictMarkersGate,
  credentialsGate,
  doubtsGate,
  reviewerGate,
  ownChecksGate,
  setupGate,
  planChecksGate,
  guardedFilesGate,
  tricksGate,
  gradeGate,
  proofGate,
];
