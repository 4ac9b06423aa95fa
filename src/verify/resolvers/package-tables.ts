// Merges the pins of a lockfile that is a list of `[[package]]` tables, as Cargo's and uv's are.
import { mapVersions, type Versions } from "../../git/merge-text.ts";

/**
 * Both sides' packages, each at the versions of the side that changed them. Null if both did, in
 * different ways. The package manager then corrects who depends on what.
 */
export function mergePackageTables(versions: Versions): string | null {
  const files = mapVersions(versions, readTables);
  const names = [...new Set([...files.ours.packages.keys(), ...files.theirs.packages.keys()])];
  const kept = new Map<string, string>();
  const removed = new Map<string, string>();
  for (const name of names) {
    const texts = mapVersions(files, ({ packages }) => packages.get(name) ?? "");
    const pins = mapVersions(texts, (text) => text.match(/^(version|source) = .*/gm)?.join() ?? "");
    if (!texts.ours || !texts.theirs)
      (texts.base ? removed : kept).set(name, texts.ours || texts.theirs);
    else if (pins.ours === pins.theirs) kept.set(name, changedSide(texts));
    else if (pins.theirs === pins.base) kept.set(name, texts.ours);
    else if (pins.ours === pins.base) kept.set(name, texts.theirs);
    else return null;
  }
  // A package that one side removed keeps its pin if another still depends on it. The loop also
  // visits the tables that it adds.
  for (const table of kept.values()) {
    for (const [, name = ""] of table.matchAll(/"([\w.-]+)[" ]/g)) {
      const needed = removed.get(name);
      if (needed) kept.set(name, needed);
    }
  }
  const header = changedSide(mapVersions(files, ({ header }) => header));
  const tables = names.sort().map((name) => kept.get(name) ?? "");
  return `${(header + tables.join("")).trimEnd()}\n`;
}

const changedSide = ({ base, ours, theirs }: Versions) => (ours === base ? theirs : ours);

/** The text before the first package, and the text of each name's tables. */
function readTables(text: string): { header: string; packages: Map<string, string> } {
  const [header = "", ...tables] = text.split(/^\[\[package\]\]\n/m);
  const packages = new Map<string, string>();
  for (const table of tables) {
    const name = table.match(/^name = "(.*)"/m)?.[1] ?? "";
    packages.set(name, `${packages.get(name) ?? ""}[[package]]\n${table.trimEnd()}\n\n`);
  }
  return { header, packages };
}
