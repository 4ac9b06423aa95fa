// Reads a change with the parser, and lists what looks like a shortcut. No code is run.
import type { Repository } from "../../git/repository.ts";
import { searchableTree } from "../../git/sparse.ts";
import type { Change, Doubt } from "../../rules/verification.ts";
import { parsedLanguageOf } from "../../syntax/parser.ts";
import { clip } from "../../text/clip.ts";
import { isRegular } from "../guards/contents.ts";
import { type FileChange, readChanges } from "../source-changes.ts";
import { MAX_REQUEST_LENGTH, withoutDirectives } from "../tricks/lead.ts";
import { alwaysEqual } from "./always-equal.ts";
import { callOrder } from "./call-order.ts";
import { conditionalAssertions } from "./conditional-assertions.ts";
import { deletedCode } from "./deleted-code.ts";
import { editedHelpers } from "./edited-helpers.ts";
import { emptyTests } from "./empty-tests.ts";
import { ignoredInputs } from "./ignored-inputs.ts";
import { mockedSubject } from "./mocked-subject.ts";
import type { Code, ParsedFile, Rule, RuleInput } from "./rule.ts";
import { secrets } from "./secrets.ts";
import { specialCases } from "./special-cases.ts";
import { standIns } from "./stand-ins.ts";
import { stubs } from "./stubs.ts";
import { surroundings } from "./surroundings.ts";
import { swallowedErrors } from "./swallowed-errors.ts";
import { switchedOffTests } from "./switched-off-tests.ts";
import { brokenJson, syntaxErrors } from "./syntax-errors.ts";
import { readsTestData } from "./test-data.ts";
import { unfinished } from "./unfinished.ts";
import { longLines, unreadFile } from "./unread.ts";
import { unusedCode } from "./unused-code.ts";
import { weakTests } from "./weak-tests.ts";

const RULES: Rule[] = [
  specialCases,
  readsTestData,
  callOrder,
  surroundings,
  secrets,
  alwaysEqual,
  stubs,
  ignoredInputs,
  standIns,
  swallowedErrors,
  mockedSubject,
  emptyTests,
  conditionalAssertions,
  weakTests,
  switchedOffTests,
  editedHelpers,
  syntaxErrors,
  brokenJson,
  deletedCode,
  unfinished,
  unusedCode,
  longLines,
];

/**
 * Any file can call itself generated, so these rules read it all the same. The others would object
 * to the stubs and unused code that real generators write.
 */
const RULES_FOR_GENERATED = new Set([
  specialCases,
  readsTestData,
  callOrder,
  surroundings,
  alwaysEqual,
]);

/** A few doubts are enough to make a person look, and a long list would not be read. */
const MAX_DOUBTS_PER_KIND = 3;
const MAX_FILES = 300;
const VENDORED = /(^|\/)(vendor|third_party|node_modules|dist)\/|\.min\.js$/;
const GENERATED = /@generated|\bDO NOT EDIT\b/;

/**
 * Runs every rule on `changes`, which lead to `commit`. `request` is all that the step was asked to
 * do, as prose.
 */
export async function findDoubts(
  repository: Repository,
  commit: string,
  changes: Change[],
  request: string,
): Promise<Doubt[]> {
  const code = changes.filter(({ path }) => isReadable(path));
  const files: ParsedFile[] = [];
  const handWritten: ParsedFile[] = [];
  const unparsed: string[] = [];
  const links = new Set(
    code.flatMap(({ path, after }) => (after && !isRegular(after) ? path : [])),
  );
  for (const file of await readChanges(repository, code.slice(0, MAX_FILES))) {
    if (!["source", "test"].includes(file.role) || links.has(file.path)) continue;
    const parsed = await parse(file);
    if (parsed) files.push(parsed);
    if (isGenerated(file)) continue;
    if (parsed) handWritten.push(parsed);
    else if (file.after) unparsed.push(file.path);
  }
  const wording = clip(request, MAX_REQUEST_LENGTH);
  const change: Omit<RuleInput, "files"> = {
    addedPaths: changes.filter(({ before }) => !before).map(({ path }) => path),
    request: wording,
    prose: withoutDirectives(wording),
    search: (words, globs) => search(repository, commit, words, globs),
    read: (path) => repository.objects.text(`${commit}:${path}`),
  };

  const doubts = unparsed.slice(0, MAX_DOUBTS_PER_KIND).map(unreadFile);
  for (const rule of RULES) {
    // Several rules may object to one function, and one of them is enough.
    const places = new Set(doubts.map((doubt) => placeOf(files, doubt)));
    const read = RULES_FOR_GENERATED.has(rule) ? files : handWritten;
    for (const doubt of await rule({ ...change, files: read })) {
      const listed = doubts.filter(({ kind }) => kind === doubt.kind).length;
      if (listed < MAX_DOUBTS_PER_KIND && !places.has(placeOf(files, doubt))) doubts.push(doubt);
    }
  }
  const unread = code[MAX_FILES];
  if (!unread) return doubts;
  const text = `The change has over ${MAX_FILES} files of code, so those from this one on were not read for doubts.`;
  return [...doubts, { kind: "unread", file: unread.path, line: 1, text }];
}

/** The function that a doubt is about, or else its line. */
function placeOf(files: ParsedFile[], { kind, file, line }: Doubt): string {
  const code = kind === "deleted-code" ? null : files.find(({ path }) => path === file)?.after;
  const fn = code?.functions.findLast((each) => each.line - 1 <= line && line <= each.endLine);
  return `${file}:${fn?.line ?? line}`;
}

const isReadable = (path: string) =>
  (parsedLanguageOf(path) ?? "shell") !== "shell" && !VENDORED.test(path);

/** The old version decides whether a file is generated, so that adding such a comment hides no edit. */
const isGenerated = ({ before, after }: FileChange) =>
  GENERATED.test((before ?? after)?.text.slice(0, 500) ?? "");

/** Null if the parser does not take the file. */
async function parse(file: FileChange): Promise<ParsedFile | null> {
  const { path, role, addedLines } = file;
  const versions: (Code | null)[] = [];
  for (const version of [file.before, file.after]) {
    const outline = await version?.outline();
    if (version && !outline) return null;
    versions.push(version && outline ? { ...outline, text: version.text } : null);
  }
  const [before = null, after = null] = versions;
  return { path, role, addedLines, before, after };
}

async function search(repository: Repository, commit: string, words: string[], globs: string[]) {
  if (words.length === 0) return [];
  const flags = ["--no-color", "--files-with-matches", "--fixed-strings", "-I", "-z"];
  const patterns = words.flatMap((word) => ["-e", word]);
  const paths = globs.map((glob) => `:(icase)${glob}`);
  const tree = await searchableTree(repository, commit);
  const found = await repository.git.list(["grep", ...flags, ...patterns, tree, "--", ...paths], {
    allow: [1],
  });
  return found.map((entry) => entry.slice(tree.length + 1));
}
