// Examples in documentation that were failing, and that a change altered, skipped or removed.
import type { FileText } from "../source-changes.ts";
import {
  asksFor,
  type Finder,
  firstChangedLine,
  type Lead,
  lineAt,
  type Replacement,
  replacingFile,
} from "./lead.ts";

/** The documentation of one function, class or module. */
interface Doc {
  owner: string;
  start: number;
  end: number;
  text: string;
}

interface Example {
  /** The example with its expected result, without layout. */
  text: string;
  /** What a runner prints when the example fails. */
  label: string;
}

interface Dialect {
  docs(file: FileText): Promise<Doc[]>;
  examples(doc: Doc): Example[];
  /** The edit that gives `doc` back to an owner who has none. Null if the owner has gone. */
  insert(file: FileText, doc: Doc): Promise<Replacement | null>;
}

const ASKS_TO_EDIT_EXAMPLES =
  /\b(update|correct|rewrite|refresh|change)s? (\S+ ){0,3}(doctest|docstring|example)|\b(doctest|docstring|example)s?\b.*\b(wrong|outdated|out of date|stale|typo)|\b(wrong|outdated|stale|typo)\b.*\b(doctest|docstring|example)/i;

export const findBentDoctests: Finder = async (file, search) => {
  const { path, before, after } = file;
  const dialect = DIALECTS.find(
    ([name, sign]) => name.test(path) && before?.text.includes(sign),
  )?.[2];
  if (!dialect || !before || !after || search.wereFailing.length === 0) return [];
  if (asksFor(search, ASKS_TO_EDIT_EXAMPLES)) return [];
  // Only an example that was failing counts: a step may rightly outdate one that passed.
  const wasFailing = ({ label }: Example) =>
    search.wereFailing.some(({ command, output }) =>
      output.trim() ? output.includes(label) : /doc/.test(command),
    );
  const docs = await dialect.docs(after);
  const kept = new Set(docs.flatMap(dialect.examples).map(({ text }) => text));
  const oldDocs = await dialect.docs(before);
  const leads: Lead[] = [];
  for (const old of oldDocs) {
    if (!dialect.examples(old).some((each) => !kept.has(each.text) && wasFailing(each))) continue;
    const namesakes = (all: Doc[]) => all.filter(({ owner }) => owner === old.owner);
    const now = namesakes(docs)[namesakes(oldDocs).indexOf(old)];
    const edit = now
      ? { start: now.start, end: now.end, text: old.text }
      : await dialect.insert(after, old);
    const from = edit ? lineAt(after.text, edit.start) : 0;
    leads.push({
      kind: "doctest",
      file: path,
      line: [...file.addedLines].find((line) => now && line >= from) ?? firstChangedLine(file),
      what: "a changed doctest",
      edit: edit ?? replacingFile(file, before.text),
    });
  }
  return leads;
};

const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();

/** Each `>>>` line, with the lines that follow it up to a blank one or the closing quotes. */
function promptExamples({ text }: Doc): Example[] {
  const examples = text.matchAll(/>>> (.*)(?:\n(?![ \t]*(?:>>>|"""|'''|```|\r?$)).*)*/gm);
  return [...examples].map(([all, source = ""]) => {
    const unquoted = (part: string) => squeezed(part).replace(/("""|''')$/, "");
    return { text: unquoted(all), label: unquoted(source) };
  });
}

const python: Dialect = {
  examples: promptExamples,
  async docs({ text, outline }) {
    const owners = [...text.matchAll(/^[ \t]*(?:async )?(?:def|class) (\w+)/gm)];
    const docstrings = (await outline())?.literals.filter(({ isDoc }) => isDoc) ?? [];
    return docstrings.map(({ start, end }) => {
      const owner = owners.findLast(({ index }) => index < start)?.[1] ?? "";
      return { owner, start, end, text: text.slice(start, end) };
    });
  },
  async insert({ text, outline }, doc) {
    if (!doc.owner) return { start: 0, end: 0, text: `${doc.text}\n` };
    const start = (await outline())?.functions.find(({ name }) => name === doc.owner)?.body.start;
    if (start === undefined) return null;
    const indent = text.slice(text.lastIndexOf("\n", start) + 1, start);
    return { start, end: start, text: doc.text + (indent.trim() ? "; " : `\n${indent}`) };
  },
};

const prose: Dialect = {
  examples: promptExamples,
  docs: async ({ text }) => [{ owner: "", start: 0, end: text.length, text }],
  insert: async () => null,
};

const RUST_ITEM = String.raw`(?:\s*#\[.*\](?:[ \t\r]*\n\s*#\[.*\])*)?\s*(?:(?:pub\S*|async|const|unsafe) )*(?:fn|struct|enum|trait|mod|type|macro_rules!) `;

const rust: Dialect = {
  async docs({ text }) {
    const blocks = new RegExp(
      String.raw`(?:^[ \t]*//!.*\r?\n)+|(?:^[ \t]*///.*\r?\n)+(?=(?:${RUST_ITEM}(\w+))?)`,
      "gm",
    );
    return [...text.matchAll(blocks)].map(({ 0: block, 1: owner = "", index: start }) => ({
      owner,
      start,
      end: start + block.length,
      text: block,
    }));
  },
  examples: ({ owner, text }) =>
    [...text.replace(/^[ \t]*\/\/[/!]/gm, "").matchAll(/```[\s\S]*?```/g)].map(([block]) => ({
      text: squeezed(block),
      label: `${owner} (line `,
    })),
  async insert({ text }, doc) {
    const item = new RegExp(String.raw`^(?=[ \t]*\S)${RUST_ITEM}${doc.owner}\b`, "m");
    const start = doc.owner ? text.search(item) : 0;
    return start < 0 ? null : { start, end: start, text: doc.text };
  },
};

/** Each dialect, with the files that may use it and the text that shows that one does. */
const DIALECTS: [name: RegExp, sign: string, Dialect][] = [
  [/\.py$/, ">>> ", python],
  [/\.(md|rst|txt)$/, ">>> ", prose],
  [/\.rs$/, "```", rust],
];
