// Fails if a folder of src/ imports from its own layer or one above it. Usage: check-layers.mjs DIR
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

/** The layers of src/, from the top down. A folder may import only from the rows below its own. */
const LAYERS = [
  ["cli", "library"],
  ["serve"],
  ["views", "worker"],
  ["actions"],
  ["forge"],
  ["supervisor", "queries"],
  ["workspace"],
  ["context", "socket", "deals", "fleet"],
  ["a2a"],
  ["verify", "agents"],
  ["worktree", "config"],
  ["git", "store"],
  ["process"],
  ["rules", "syntax"],
  ["plan"],
  ["debug.ts"],
  ["text"],
  ["errors.ts"],
];

/**
 * Imports from outside src/. The HTML report shares the dashboard's icons for states and proof.
 */
const ALLOWED_EXCEPTIONS = { views: "../dashboard/parts/status.tsx" };

/**
 * The `Settings` type is inferred where the settings are declared. Any layer may import the type.
 */
const SETTINGS_TYPE = /import type \{[^}]*\} from "[./]+\/config\/settings\.ts"/g;

const root = path.resolve(process.argv[2]);
const partOf = (file) => path.relative(root, file).split(path.sep)[0];
const depthOf = (part) => LAYERS.findIndex((layer) => layer.includes(part));

const files = readdirSync(root, { recursive: true }).filter((name) => /\.tsx?$/.test(name));
const faults = files.length === 0 ? [`${root} holds no source files`] : [];
for (const name of files) {
  const file = path.join(root, name);
  const from = partOf(file);
  if (depthOf(from) < 0)
    faults.push(`${name}: ${from} has no layer in ${path.basename(process.argv[1])}`);
  for (const [, target] of readFileSync(file, "utf8")
    .replace(SETTINGS_TYPE, "")
    .matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+\.tsx?)"/g)) {
    if (path.relative(root, path.resolve(path.dirname(file), target)) === ALLOWED_EXCEPTIONS[from])
      continue;
    const to = partOf(path.resolve(path.dirname(file), target));
    if (to !== from && depthOf(to) <= depthOf(from))
      faults.push(`${name}: ${from} may not import from ${to}`);
  }
}
console.log(faults.join("\n") || `Imports run one way in ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
