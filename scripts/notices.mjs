// Collects the licences of the bundled libraries, which must be shipped with the bundle.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

/** The text of the notices file for a bundle of `sources`. Throws if a library has no licence. */
export function noticesFor(sources) {
  const folders = new Set(
    sources.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const libraries = [...folders].map(libraryIn).sort((a, b) => (a.title < b.title ? -1 : 1));
  const notices = libraries.map(
    (library) => `${library.title}\n\n${library.text || licenceReference(library, libraries)}\n`,
  );
  return ["Proctor's bundle holds these libraries.\n", ...new Set(notices)].join(
    `\n${"=".repeat(80)}\n`,
  );
}

function libraryIn(folder) {
  const read = (file) => readFileSync(path.join(folder, file), "utf8").trim();
  const { name, version, license, author, repository } = JSON.parse(read("package.json"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  return {
    title: `${name} ${version} (${license ?? "see below"})`,
    license,
    origin: [author?.name ?? author, repository?.url ?? repository].filter(Boolean).join(", "),
    text: files.map(read).join("\n\n"),
  };
}

/**
 * The notice for a package that names its licence but includes no copy. It refers to another
 * library's copy of the same licence.
 */
function licenceReference({ title, license, origin }, libraries) {
  const [fullest] = libraries
    .filter((other) => other.license === license)
    .sort((a, b) => b.text.length - a.text.length);
  if (!license || !fullest.text)
    throw new Error(`${title} comes with no licence text, so it cannot be bundled.`);
  return `From ${origin}\nIts package holds no copy of this licence. The terms are those given under ${fullest.title}.`;
}
