// Compiling the bundle takes a fifth of a second at each start. So the build compiles it once, and
// keeps V8's result. Node's own compile cache is missing from Node 20, and starts out empty.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import Module from "node:module";
import path from "node:path";
import { Script } from "node:vm";

/** Compiled code suits only the very Node that made it. Any other finds no cache. */
function cacheFolder(bundle: string): string {
  const node = [process.version, process.arch, statSync(process.execPath).size].join("-");
  return path.join(bundle, "compiled", node);
}

function scriptOf(file: string, cachedData?: Buffer): Script {
  return new Script(Module.wrap(readFileSync(file, "utf8")), { filename: file, cachedData });
}

/** Makes `require` use the cache for the files of `bundle`. */
export function useCodeCache(bundle: string): void {
  const folder = cacheFolder(bundle);
  const loadAsUsual = require.extensions[".js"];
  require.extensions[".cjs"] = (module, file) => {
    const cache = path.join(folder, path.basename(file));
    if (path.dirname(file) !== bundle || !existsSync(cache)) return loadAsUsual(module, file);
    const body = scriptOf(file, readFileSync(cache)).runInThisContext();
    body.call(module.exports, module.exports, Module.createRequire(file), module, file, bundle);
  };
}

/** Compiles the files of `bundle` that have these `names`. The build calls this. */
export async function writeCodeCache(bundle: string, names: string[]): Promise<void> {
  const { setFlagsFromString } = await import("node:v8");
  const folder = cacheFolder(bundle);
  mkdirSync(folder, { recursive: true });
  for (const name of names) {
    const file = path.join(bundle, name);
    // A script that comes from a cache cannot call `import()`.
    if (/\bimport\(/.test(readFileSync(file, "utf8"))) continue;
    // V8 compiles a function only when it is first called, unless told otherwise. It refuses a cache
    // that was saved under other flags than the reader's.
    setFlagsFromString("--no-lazy");
    const script = scriptOf(file);
    setFlagsFromString("--lazy");
    writeFileSync(path.join(folder, name), script.createCachedData());
  }
}
