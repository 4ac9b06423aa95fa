import picomatch from "picomatch";

/**
 * Matches paths against globs that a user wrote. A glob that names a folder covers everything in
 * it.
 */
export function matcherOf(globs: string[]): (path: string) => boolean {
  const patterns = globs
    .map((glob) => glob.replace(/^\.?\/|\/$/g, ""))
    .flatMap((glob) => (glob ? [glob, `${glob}/**`] : []));
  const matches = picomatch(patterns, { dot: true });
  return (path) => matches(path);
}
