/**
 * The error for a request that cannot be carried out. Its `kind` is `invalid` if the request itself
 * is wrong, and `refused` if it is well formed but the rules do not allow it now.
 */
export class DealError extends Error {
  readonly kind: "invalid" | "refused";
  /** For input that failed validation: each problem, with the path to the value at fault. */
  readonly issues: {
    path: (string | number)[];
    message: string;
    /** Set for the problems that a caller may want to give its own advice on. */
    code?: "unknown-key" | "too-big";
  }[];

  constructor(kind: DealError["kind"], message: string, issues: DealError["issues"] = []) {
    super(message);
    this.kind = kind;
    this.issues = issues;
  }
}

export const invalid = (message: string) => new DealError("invalid", message);
export const refused = (message: string) => new DealError("refused", message);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
