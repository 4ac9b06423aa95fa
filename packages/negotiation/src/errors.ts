/** `invalid`: the request itself is wrong. `refused`: it is well formed, but the rules do not allow it now. */
export class DealError extends Error {
  readonly kind: "invalid" | "refused";
  /** For input that broke a schema: each fault, and where it lies. */
  readonly issues: { path: (string | number)[]; message: string }[];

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
