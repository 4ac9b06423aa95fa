// Helpers for tests that decide the order in which promises settle.

/** Resolves once every promise callback that is ready to run has run. */
export const flush = () => new Promise((resolve) => setImmediate(resolve));

/** A promise together with the functions that settle it. */
export function deferred() {
  const result = {};
  result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }));
  return result;
}
