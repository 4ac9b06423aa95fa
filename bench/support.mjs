import { fileURLToPath, pathToFileURL } from "node:url";

const fromRoot = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Bundles a TypeScript entry, and returns the URL to import it from. */
export async function bundleSource(entry) {
  const { build } = await import("esbuild");
  const outfile = fromRoot(`node_modules/.cache/bench/${entry}.mjs`);
  await build({
    entryPoints: [fromRoot(entry)],
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
  });
  return pathToFileURL(outfile).href;
}

export const importSource = async (entry) => import(await bundleSource(entry));

/**
 * A seeded random number generator (Lehmer's). Returns a function that gives numbers from 0 to 1.
 */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}
