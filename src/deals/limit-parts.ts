export const LIMIT_PARTS = ["min", "max", "oneOf", "ideal", "weight"] as const;
export type LimitPart = (typeof LIMIT_PARTS)[number];
