// Whether two sides want their numbers to move the same way, as two buyers do.
import type { Limit, Limits } from "../model.ts";
import { ownValue } from "./limits.ts";

/** `unknown` means that the counterpart's limits are on another machine. */
export type Pull = "same" | "opposed" | "unknown";

/** 1 if a limit on a number prefers it higher, -1 if lower, and 0 if neither. */
export function directionOf({ min, max, ideal }: Limit): number {
  if (!isOnNumber({ min, max }) || min === max) return 0;
  if (min === undefined || (max !== undefined && ideal === min)) return -1;
  return max === undefined || ideal === max ? 1 : 0;
}

/** Compares the numbers that both sides limit. With no such number, they count as opposed. */
export function pullOf(ours: Limits, theirs: Limits): Pull {
  const products = Object.entries(ours).flatMap(([name, limit]) => {
    const other = ownValue(theirs, name);
    return other && [limit, other].every(isOnNumber) ? directionOf(limit) * directionOf(other) : [];
  });
  return products.length > 0 && products.every((product) => product === 1) ? "same" : "opposed";
}

const isOnNumber = ({ min, max }: Limit) => typeof (min ?? max) === "number";
