import picomatch from "picomatch";

/** For the globs that people write. One that names a folder covers all that is in it. */
export function matcherOf(globs: string[]): (path: string) => boolean {
  const patterns = globs
    .map((glob) => glob.replace(/^\.?\/|\/$/g, ""))
    .flatMap((glob) => (glob ? [glob, `${glob}/**`] : []));
  const matches = picomatch(patterns, { dot: true });
  return (path) => matches(path);
}
