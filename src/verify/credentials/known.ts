// Reads the secrets that this machine gives to agents: its environment, and the files under `copy`.
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { ignoring } from "../../debug.ts";
import type { Repository } from "../../git/repository.ts";
import { sha256 } from "../../text/hash.ts";
import type { Credential } from "./formats.ts";
import { secretIn, secretsInFile } from "./values.ts";

/** `copy` may name a folder of data. Only this many files are read, the shallowest first. */
const MAX_FILES = 1000;
const MAX_FILE_BYTES = 2 ** 20;
/** A shorter file, such as `PORT=3000`, may be written again by chance. */
const LEAST_COPY_LENGTH = 32;

export interface KnownSecrets {
  values: Credential[];
  /** The paths of the files under `copy`, by `fingerprintOf` their text. */
  copies: Map<string, string>;
}

export const fingerprintOf = (text: string) => sha256(text.replaceAll("\r\n", "\n").trim());

export async function readKnownSecrets(
  repository: Repository,
  copy: string[],
  env: NodeJS.ProcessEnv,
): Promise<KnownSecrets> {
  const known: KnownSecrets = { values: [], copies: new Map() };
  for (const file of await untrackedFiles(repository, copy)) {
    const text = await smallText(path.join(repository.root, file));
    if (!text) continue;
    if (text.trim().length >= LEAST_COPY_LENGTH) known.copies.set(fingerprintOf(text), file);
    for (const value of secretsInFile(text))
      known.values.push({ value, what: `a secret from ${file}` });
  }
  for (const [name, text = ""] of Object.entries(env)) {
    const value = secretIn(name, text.trim());
    if (value) known.values.push({ value, what: `the secret in $${name}` });
  }
  return known;
}

async function untrackedFiles({ git, root }: Repository, copy: string[]): Promise<string[]> {
  const patterns = copy
    .map((entry) => path.relative(root, path.resolve(root, entry)))
    .filter((entry) => entry && entry.split("/")[0] !== "..")
    .flatMap((entry) => [`:(literal)${entry}`, `:(glob)${entry}`, `:(glob)${entry}/**`]);
  if (patterns.length === 0) return [];
  const skipped = ["--exclude=node_modules", "--exclude=.venv"];
  const files = await git.list(["ls-files", "-z", "--others", ...skipped, "--", ...patterns], {
    cwd: root,
  });
  const depth = (file: string) => file.split("/").length;
  return files.sort((a, b) => depth(a) - depth(b)).slice(0, MAX_FILES);
}

async function smallText(file: string): Promise<string | null> {
  const found = await stat(file).catch(ignoring("following a link under `copy`"));
  return found?.isFile() && found.size <= MAX_FILE_BYTES ? readFile(file, "utf8") : null;
}
