import { which } from "../../src/process/which.ts";

/**
 * Returns the path of a program that a test needs. If the program is missing, the test is skipped,
 * except in CI, where it fails.
 */
export function need(context, name) {
  const found = which(name, process.env);
  if (found) return found;
  if (process.env.CI) throw new Error(`${name} is not installed`);
  context.skip(`${name} is not installed`);
}
