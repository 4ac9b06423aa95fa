// Bundles the command into dist/. Each subcommand is a chunk of its own, loaded only when it runs.
import { chmodSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import * as esbuild from "esbuild";
import { noticesFor } from "./notices.mjs";

const metafiles = [];
const build = async (options) => metafiles.push((await esbuild.build({ ...options, metafile: true })).metafile);

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/proctor.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  plugins: [
    {
      name: "built-below",
      setup: ({ onResolve }) =>
        onResolve({ filter: /\/perform\.ts$/ }, () => ({ path: "./perform.js", external: true })),
    },
  ],
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: "warning",
});
chmodSync("dist/proctor.cjs", 0o755);

await build({
  entryPoints: { perform: "src/cli/perform.ts", index: "src/library/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // The packages of this workspace are taken from their source.
  conditions: ["proctor-source"],
  external: ["@photostructure/sqlite", "@proctor/temporal"],
  // Its default build hides its own imports from a bundler.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  // The HTML report holds its styles, and is rendered by React's smaller and faster build.
  loader: { ".css": "text" },
  define: { "process.env.NODE_ENV": '"production"' },
  plugins: [
    {
      // Zod's other languages would be half of all that a run loads of it.
      name: "english-only",
      setup: ({ onLoad }) =>
        onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
          contents: 'export { default as en } from "./en.js"',
        })),
    },
  ],
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: { js: 'import { createRequire as __req } from "node:module"; const require = __req(import.meta.url);' },
  // Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: "warning",
});

copyFileSync("src/library/api.d.ts", "dist/index.d.ts");

await build({
  entryPoints: [
    { in: "dashboard/main.tsx", out: "app" },
    ...["app.css", "index.html", "icon.svg"].map((name) => `dashboard/${name}`),
  ],
  outdir: "dist/dashboard",
  bundle: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".html": "copy", ".svg": "copy" },
  alias: { "node:util": "./dashboard/node-util.ts" },
  minify: true,
  logLevel: "warning",
});

writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(metafiles));

// It is installed apart from the command, so it is built apart.
rmSync("packages/temporal/dist", { recursive: true, force: true });
await build({
  entryPoints: ["packages/temporal/src/index.ts"],
  outdir: "packages/temporal/dist",
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
