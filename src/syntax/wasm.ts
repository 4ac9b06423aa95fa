// Where the parser's WebAssembly files are. scripts/build.mjs copies them next to the bundle, and
// replaces this module there.
import { createRequire } from "node:module";

export const wasmPath = (specifier: string) => createRequire(import.meta.url).resolve(specifier);
