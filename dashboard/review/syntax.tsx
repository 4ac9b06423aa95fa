// Syntax colours for a diff, and the marks on the words that differ within its lines.
import {
  type HunkData,
  type HunkTokens,
  markEdits,
  type RenderToken,
  type TokenizeOptions,
  tokenize,
} from "react-diff-view";
import { refractor } from "refractor";
import dart from "refractor/dart";
import docker from "refractor/docker";
import elixir from "refractor/elixir";
import graphql from "refractor/graphql";
import hcl from "refractor/hcl";
import scala from "refractor/scala";
import toml from "refractor/toml";
import tsx from "refractor/tsx";

for (const language of [dart, docker, elixir, graphql, hcl, scala, toml, tsx])
  refractor.register(language);

/** Past these, colouring would freeze the page, so the diff is shown plain. */
const MAX_BYTES = 200 * 1024;
const MAX_LINE_LENGTH = 2000;
const MAX_LINES_COMPARED = 1000;

/** The endings of file names that are not also a name of their language. */
const LANGUAGES = new Map(
  Object.entries({
    javascript: ["mjs", "cjs"],
    typescript: ["mts", "cts"],
    cpp: ["h", "hpp", "cc", "cxx"],
    markup: ["vue", "svelte", "htm"],
    rust: ["rs"],
    elixir: ["ex", "exs"],
    hcl: ["tf"],
    json: ["jsonc"],
    bash: ["zsh"],
    perl: ["pl", "pm"],
    python: ["pyi"],
  }).flatMap(([language, endings]) => endings.map((ending) => [ending, language])),
);

/** The library expects the nodes themselves, as older versions of refractor returned them. */
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
};

interface Subject {
  path: string;
  hunks: HunkData[];
  source: string | null;
  bytes: number;
}

export function tokensOf({ path, hunks, source, bytes }: Subject): HunkTokens | null {
  if (source === null || bytes > MAX_BYTES) return null;
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const lines = [...source.split("\n"), ...changes.map(({ content }) => content)];
  if (lines.some(({ length }) => length > MAX_LINE_LENGTH)) return null;

  const ending = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const language = LANGUAGES.get(ending) ?? ending;
  const changed = changes.filter(({ type }) => type !== "normal").length;
  const options = {
    oldSource: source,
    enhancers: changed <= MAX_LINES_COMPARED ? [markEdits(hunks)] : [],
    ...(refractor.listLanguages().includes(language) && {
      highlight: true,
      refractor: highlighter,
      language,
    }),
  };
  return tokenize(hunks, options as TokenizeOptions);
}

/** Prefixes Prism's class names, some of which (`key`, `title`) the dashboard uses for itself. */
export const renderToken: RenderToken = (token, renderDefault, index) => {
  if (token.type === "text") return renderDefault(token, index);
  const kinds: string[] = token.type === "edit" ? ["edit"] : (token.properties?.className ?? []);
  return (
    <span key={index} className={kinds.map((kind) => `syntax-${kind}`).join(" ")}>
      {token.value ?? token.children?.map((child, at) => renderToken(child, renderDefault, at))}
    </span>
  );
};
