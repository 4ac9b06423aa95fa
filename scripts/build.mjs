// Bundles the command, the library and the dashboard's page into dist/.
import { chmodSync, copyFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import * as esbuild from "esbuild";
import * as rolldown from "rolldown";
import { noticesFor } from "./notices.mjs";

/** Leaves out zod's translations, which proctor never uses and which would slow each start. */
const englishOnly = {
  name: "english-only",
  load: {
    filter: { id: /zod\/v4\/locales\/index\.js$/ },
    handler: () => 'export { default as en } from "./en.js"',
  },
};

/** The parser's runtime and grammars. The bundle reads them from dist/wasm, not from packages. */
const wasmFiles = [
  "node_modules/web-tree-sitter/web-tree-sitter.wasm",
  ...Object.keys(JSON.parse(readFileSync("src/syntax/grammars.json", "utf8"))).map(
    (name) => `node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`,
  ),
];
const copiedWasm = {
  name: "copied-wasm",
  load: {
    filter: { id: /src\/syntax\/wasm\.ts$/ },
    handler: () => `import path from "node:path";
      export const wasmPath = (name) => path.join(__dirname, "wasm", path.basename(name));`,
  },
};

// Node loads CommonJS chunks several times faster than ES modules, and esbuild cannot split those.
const forNode = (input, external) => ({
  input,
  makeAbsoluteExternalsRelative: false,
  platform: "node",
  external,
  resolve: {
    // The packages of this workspace are taken from their source.
    conditionNames: ["proctor-source", "node", "default"],
    // Its default build hides its own imports from a bundler.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  },
  // The HTML report holds its styles, and is rendered by React's smaller and faster build.
  moduleTypes: { ".css": "text" },
  transform: { target: "node20", define: { "process.env.NODE_ENV": '"production"' } },
  // The parser's runtime holds an `eval` for WebAssembly modules that embed JavaScript.
  checks: { eval: false },
  plugins: [englishOnly, copiedWasm],
  output: {
    dir: "dist",
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    comments: false,
    dynamicImportInCjs: Boolean(input.perform),
    paths: (id) => id.replace(/^.*\/(main|perform)\.ts$/, "./$1.cjs"),
    // Names and lines are kept, for stack traces.
    minify: { mangle: false, codegen: { removeWhitespace: false } },
  },
});

rmSync("dist", { recursive: true, force: true });
const builds = await rolldown.build([
  forNode({ proctor: "src/cli/start.ts" }, [/\/main\.ts$/]),
  forNode({ "code-cache": "src/cli/code-cache.ts" }),
  // `main` is one file that holds the grammar alone. The rest has a chunk for each command, loaded
  // when it runs.
  forNode({ main: "src/cli/main.ts" }, [/\/perform\.ts$/]),
  forNode({ perform: "src/cli/perform.ts", index: "src/library/index.ts" }, [
    "@photostructure/sqlite",
    "@proctor/temporal",
  ]),
]);
chmodSync("dist/proctor.cjs", 0o755);
copyFileSync("src/library/api.d.ts", "dist/index.d.cts");
cpSync("src/verify/reports/hooks", "dist/hooks", { recursive: true });
for (const file of wasmFiles) cpSync(file, `dist/wasm/${path.basename(file)}`);
copyFileSync("src/syntax/NOTICE.txt", "dist/wasm/NOTICE.txt");

// Compiled code is twice the size of its source, so only the most used commands get it.
const chunks = builds.flatMap(({ output }) => output);
const isMostUsed = ({ moduleIds = [] }) =>
  moduleIds.some((id) => /src\/cli\/(main|perform|run|status)\.ts$/.test(id));
const mostUsed = new Set(chunks.filter(isMostUsed));
for (const { imports } of mostUsed)
  for (const chunk of chunks) if (imports.includes(chunk.fileName)) mostUsed.add(chunk);
const { writeCodeCache } = await import("../dist/code-cache.cjs");
await writeCodeCache(
  path.resolve("dist"),
  [...mostUsed].map(({ fileName }) => fileName),
);

const { metafile: page } = await esbuild.build({
  entryPoints: [
    { in: "dashboard/main.tsx", out: "app" },
    { in: "dashboard/review/review.css", out: "review" },
    ...["app.css", "index.html", "icon.svg"].map((name) => `dashboard/${name}`),
  ],
  outdir: "dist/dashboard",
  bundle: true,
  // The review's diff library and syntax colours are a chunk that only its screen loads.
  splitting: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".html": "copy", ".svg": "copy" },
  alias: {
    "node:util": "./dashboard/node-util.ts",
    // Its build for browsers sets innerHTML, which the page's content security policy forbids.
    "decode-named-character-reference": "./node_modules/decode-named-character-reference/index.js",
  },
  minify: true,
  metafile: true,
  logLevel: "warning",
});

const bundled = [
  ...wasmFiles,
  ...chunks.flatMap(({ moduleIds = [] }) => moduleIds),
  ...Object.values(page.outputs).flatMap(({ inputs }) => Object.keys(inputs)),
];
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(bundled));

// It is installed apart from the command, so it is built apart.
rmSync("packages/temporal/dist", { recursive: true, force: true });
await esbuild.build({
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
