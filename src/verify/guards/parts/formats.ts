// Lists the kinds of file in which only some parts are guarded.
import { isJustfile, isMakefile } from "../recipes.ts";
import { gradle, pom, rakefile, recipeFile, viteConfig } from "./build-files.ts";
import { packageJson } from "./package-json.ts";
import type { FileFormat } from "./part.ts";
import { rustSource } from "./rust.ts";
import { bunfig, cargoConfig, cargoManifest, npmrc, pyproject, pythonIni } from "./tables.ts";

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
