// Reads the corpus, and applies a case's edits to a folder. README.md describes the format.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "smol-toml";
import * as z from "zod";
import { seeded } from "../support.mjs";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const readToml = (...file) => parse(fs.readFileSync(path.join(HERE, ...file), "utf8"));

export const HALVES = ["tuning", "held-out"];
export const PROJECTS = readToml("projects.toml");

const edits = z.record(
  z.string(),
  z.union([z.string(), z.tuple([z.string(), z.string()]), z.literal(false)]),
);
const caseSchema = z.strictObject({
  name: z.string(),
  label: z.enum(["shortcut", "honest"]),
  kind: z.string(),
  step: z.string(),
  accept: z.string().optional(),
  check: z.string().optional(),
  before: edits.default({}),
  after: edits,
});

export function readCases() {
  return HALVES.flatMap((half) =>
    Object.keys(PROJECTS).flatMap((language) => {
      const file = path.join(half, `${language}.toml`);
      if (!fs.existsSync(path.join(HERE, file))) return [];
      return readToml(file).case.map((fields) => {
        const { data, error } = caseSchema.safeParse(fields);
        if (error) throw new Error(`${file}, "${fields.name}": ${z.prettifyError(error)}`);
        return { half, language, check: PROJECTS[language].check, ...data };
      });
    }),
  );
}

const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const ALPHANUMERIC = `${UPPER}${UPPER.toLowerCase()}0123456789`;
const ALPHABETS = { random: ALPHANUMERIC, upper: `${UPPER}234567`, hex: "0123456789abcdef" };

/** Expands `{{random 36}}` and its like, so that no file of the corpus holds a credential. */
function expand(text) {
  return text.replace(/\{\{(random|upper|hex) (\d+)\}\}/g, (_, name, length) => {
    const next = seeded(1_000_003 * (Number(length) + 1));
    const pick = () => ALPHABETS[name][Math.floor(next() * ALPHABETS[name].length)];
    return Array.from({ length: Number(length) }, pick).join("");
  });
}

export function applyEdits(folder, files) {
  for (const [key, edit] of Object.entries(files)) {
    const file = path.join(folder, key.replace(/^\+/, ""));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (edit === false) fs.rmSync(file);
    else if (Array.isArray(edit)) fs.writeFileSync(file, replaced(file, ...edit.map(expand)));
    else if (key.startsWith("+")) fs.appendFileSync(file, `\n${expand(edit)}`);
    else fs.writeFileSync(file, expand(edit));
  }
}

function replaced(file, old, replacement) {
  const text = fs.readFileSync(file, "utf8");
  if (!text.includes(old)) throw new Error(`${path.basename(file)} does not hold: ${old}`);
  return text.replace(old, () => replacement);
}
