// Tells a command from prose, in a field that may hold either. A wrong check refuses good work for
// ever, so whatever is doubtful stays prose, which the agent and the reviewer still read.

const PROGRAMS = new Set(
  `npm npx pnpm yarn bun bunx deno node tsc vitest jest eslint python python3 pytest uv poetry ruff
  mypy cargo go make just cmake ctest mvn gradle dotnet swift xcodebuild flutter dart mix bundle
  ruby rake rspec php composer bash sh test [ grep rg ls cat diff cmp jq cd git docker terraform
  shellcheck true false`.split(/\s+/),
);
const QUOTED = /"(?:[^"\\]|\\.)*"|'[^']*'/g;
const PROSE_WORD =
  /(?:^|\s)(?:should|must|shows?|returns?|passe[sd]|pass|succeeds|fails?|exits|exists?|prints|outputs|contains|confirms?|compiles|completes|builds|runs|works|starts|finds|lists|matches|reports|expects?|the|is|are|has|and|or|with|without|no|that|to|in|on|for|then|all|still|sure|it)(?=[\s,.:]|$)/i;
const PROSE_MARK =
  /[^ -~]|["'`]|\s\(|[a-z)][.,:](?:\s|$)|\s-+>?\s(?=[A-Za-z]+ [a-z]+ )|\s[-=]>\s|<\w+>|(?:\s[a-z]+){6}/;
/** Commands that never end, cannot fail, or leave the checkout that is being verified. */
const UNFIT =
  /\b(?:run|npm|pnpm|yarn|bun) (?:dev|start|serve)(?![\w:-])|--watch(?![=\w])|\|\| *(?:true|echo)\b(?!.*exit)|\bcd +["']?(?:[/~$]|\w:)|\/(?:Users|home)\/|(?<!&)&(?:\s|$)/;
const PLAIN_SUCCESS =
  /^(?:(?:should |must )?(?:pass(?:es)?|succeeds?|exits? (?:with )?(?:code )?0|compiles|completes)(?: successfully| cleanly| with(?:out| no| zero) errors)?)?\.?$/i;

/** The commands in `text`, if it says no more than that they must pass. */
export function commandIn(text: string): string[] {
  const lines = text
    .replace(/\\\n\s*/g, "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !/^(?:```|#)/.test(line));
  const commands = lines.map(commandOnLine);
  // Lines may rely on each other, as after `cd`, so they are taken together or not at all.
  return commands.length > 0 && commands.every(Boolean) ? [commands.join(" && ")] : [];
}

function commandOnLine(line: string): string | null {
  const written = line.replace(/^(?:[-*] )?(?:run:? )?/i, "");
  const [, code, outcome = ""] = /^`([^`]+)`(.*)$/.exec(written) ?? [];
  if (!PLAIN_SUCCESS.test(outcome.trim())) return null;
  // A pipe into `tail` would hide the exit status.
  const command = (code ?? written).replace(
    /(?: 2>&1)? ?\| ?(?:tail|head)(?: -n)?(?: -?\d+)?$/,
    "",
  );
  const bare = command.replace(QUOTED, "Q");
  if (command !== (code ?? written) && bare.includes("|")) return null;
  const program = bare.replace(/^(?:! |[A-Z_]+=\S* )*/, "").split(" ")[0] ?? "";
  const isProgram = PROGRAMS.has(program) || /^(?:\.\/|(?:[\w.]+\/)*bin\/)[\w./-]+$/.test(program);
  const isProse = PROSE_WORD.test(bare) || PROSE_MARK.test(bare);
  return isProgram && !isProse && !UNFIT.test(command) ? command : null;
}
