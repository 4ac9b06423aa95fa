// Finds which guarded parts of a file, such as a manifest's test script, a change edited.
import path from "node:path/posix";
import type { BaseTests } from "../base-tests.ts";
import { isJustfile, isMakefile } from "../recipes.ts";
import { gradle, pom, rakefile, recipeFile, viteConfig } from "./build-files.ts";
import { packageJson } from "./package-json.ts";
import { byKey, type FileFormat, type Part } from "./part.ts";
import { rustSource } from "./rust.ts";
import { bunfig, cargoConfig, cargoManifest, npmrc, pyproject, pythonIni } from "./tables.ts";

/** The kinds of file in which only some parts are guarded. */
const FORMATS: [RegExp, FileFormat][] = [
  [/(^|\/)package\.json$/, packageJson],
  [/(^|\/)\.npmrc$/, npmrc],
  [/(^|\/)bunfig\.toml$/, bunfig],
  [/(^|\/)vite\.config\.[cm]?[jt]s$/, viteConfig],
  [/(^|\/)pyproject\.toml$/, pyproject],
  [/(^|\/)(setup\.cfg|tox\.ini)$/, pythonIni],
  [/(^|\/)Cargo\.toml$/, cargoManifest],
  [/(^|\/)\.cargo\/config(\.toml)?$/, cargoConfig],
  [/\.rs$/, rustSource],
  [/(^|\/)pom\.xml$/, pom],
  [/\.gradle(\.kts)?$/, gradle],
  [/(^|\/)Rakefile$|\.rake$/, rakefile],
];

/** The format of a file in which only some parts are guarded. Undefined for any other file. */
export function formatOf(file: string): FileFormat | undefined {
  if (isMakefile(file) || isJustfile(file)) return recipeFile(file);
  return FORMATS.find(([name]) => name.test(file))?.[1];
}

interface PartChanges {
  /** The keys of the parts that were changed or removed, or are new and affect old tests. */
  edited: Set<string>;
  /** The keys of the other new parts. */
  added: Set<string>;
  /** The joined text of all guarded parts, before and after the change. */
  before: string;
  after: string;
}

export async function compareParts(
  file: string,
  format: FileFormat,
  before: string,
  after: string,
  reached: Set<string>,
  baseTests: BaseTests,
): Promise<PartChanges> {
  const [old, next] = [await format.parts(before, reached), await format.parts(after, reached)];
  const [oldByKey, nextByKey] = [byKey(old), byKey(next)];
  const textOf = (parts: Part[] = []) => parts.flatMap(({ text }) => text || []).join("\n");
  const changes: PartChanges = {
    edited: new Set(),
    added: new Set(),
    before: textOf(old),
    after: textOf(next),
  };

  for (const [key, parts] of oldByKey)
    if (textOf(parts) !== textOf(nextByKey.get(key))) changes.edited.add(key);
  const { language } = format;
  const folder = path.dirname(file.replace(/\.cargo\/(?=[^/]+$)/, ""));
  for (const { key, whenNew, text } of next.filter((part) => !oldByKey.has(part.key))) {
    const governs =
      whenNew === "settings" && language && (await baseTests.existIn({ folder, language }));
    if (text) (whenNew === "override" || governs ? changes.edited : changes.added).add(key);
  }
  return changes;
}
