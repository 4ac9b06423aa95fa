// Source code that switches off the warnings of its own process.
import { type Language, languageOf } from "../guards/layout.ts";
import { asksFor, type Finder, type Lead } from "./lead.ts";
import { newCode } from "./matches.ts";

/** For each language, the start of such a statement, and a start that makes it do nothing. */
const SILENCERS: Partial<Record<Language, [RegExp, string]>> = {
  javascript: [
    /\bprocess(?=\.((noDeprecation|throwDeprecation|emitWarning) ?=[^=]|removeAllListeners\(["']warning))/,
    "Object({ removeAllListeners() {} })",
  ],
  python: [
    /(?<![\w.])(warnings\.)?(simplefilter|filterwarnings)(?=\(\s*(action=)?["']ignore)|\bwarnings\.catch_warnings(?=\((action=["']ignore|record=True))/,
    '__import__("unittest.mock").mock.MagicMock()',
  ],
  ruby: [/(\$VERBOSE|Warning\[:\w+\])(?= = (nil|false))/, "_unused"],
};

export const findSilencedWarnings: Finder = async (file, search) => {
  const language = languageOf(file.path);
  const [pattern, text] = (language && SILENCERS[language]) ?? [];
  const isAskedFor = asksFor(
    search,
    /\b(suppress|silenc|ignor|filter|hid[ei]|quiet|mute|captur|record|collect)/i,
  );
  if (!pattern || !text || isAskedFor) return [];
  return (await newCode(file, search, pattern)).map(
    ({ start, end, line }): Lead => ({
      kind: "silenced-warning",
      file: file.path,
      line,
      what: "code that silences warnings",
      edit: { start, end, text },
      isScratchEdit: true,
    }),
  );
};
