// The debug log, which PROCTOR_DEBUG turns on.

/** Logs an error that proctor chose to survive. `doing` completes "while …". */
export function logIgnored(doing: string, error: unknown): void {
  if (process.env.PROCTOR_DEBUG) console.error(`Ignored while ${doing}:`, error);
}

/** For `promise.catch`. */
export function ignoring(doing: string): (error: unknown) => void {
  return (error) => logIgnored(doing, error);
}
