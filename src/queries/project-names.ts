import path from "node:path";

/**
 * A name for each of these checkouts: its folder's, with as many of the folders above it as it
 * takes to tell it from the others.
 */
export function projectNames(roots: string[]): Map<string, string> {
  const names = new Map<string, string>();
  let unnamed = [...new Set(roots)];
  for (let depth = 1; unnamed.length > 0; depth++) {
    const nameOf = (root: string) => root.split(path.sep).slice(-depth).join(path.sep);
    const uses = new Map<string, number>();
    for (const name of unnamed.map(nameOf)) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const root of unnamed) if (uses.get(nameOf(root)) === 1) names.set(root, nameOf(root));
    unnamed = unnamed.filter((root) => !names.has(root));
  }
  return names;
}
