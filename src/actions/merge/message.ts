// Writes the message of a merge or a squash, from the messages of the commits that it brings.
import { PROCTOR_IDENTITY } from "../../git/commits.ts";
import type { Commit } from "../../git/objects.ts";
import { closingLines } from "../../rules/closing.ts";
import { isTrailers, MAX_LINE } from "../../rules/commit-message.ts";
import { titleOf } from "../../rules/plan-match.ts";
import type { RunState } from "../../rules/state.ts";
import { landedTextOf, runStatus } from "../../rules/status.ts";
import { count, oneLine } from "../../text/clip.ts";
import { inert } from "../../text/inert.ts";

const MAX_SUBJECT = 72;
const MAX_COMMITS_LISTED = 200;
const CONVENTIONAL = /^([a-z]+)(\([^)]*\))?(!)?: /;
const PROCTOR = `<${PROCTOR_IDENTITY.GIT_AUTHOR_EMAIL}>`;

export function mergeMessage(state: RunState, into: string, commits: Commit[]): string {
  const subjects = listed(commits, (commit) => bullet(partsOf(commit).subject));
  const subject = `Merge branch '${state.branch}' into ${into}`;
  return [subject, subjects.join("\n"), outcomeOf(state)].join("\n\n");
}

/** `commits` are oldest first. `user` is the squash's own author, as `NAME <EMAIL>`. */
export function squashMessage(state: RunState, commits: Commit[], user: string): string {
  const parts = commits.map(partsOf);
  const [only] = parts.length === 1 ? parts : [];
  const account = only
    ? [only.subject, only.body]
    : [
        subjectFor(
          state,
          parts.map(({ subject }) => subject),
        ),
        listed(parts, ({ subject, body }) =>
          body ? `${bullet(subject)}\n\n${body}\n` : bullet(subject),
        )
          .join("\n")
          .trimEnd(),
      ];
  const coauthors = commits
    .map(({ author }) => author.replace(/>.*/, ">"))
    .filter((author) => author !== user && !author.endsWith(PROCTOR))
    .map((author) => `Co-authored-by: ${author}`);
  const trailers = new Set([...parts.flatMap(({ trailers }) => trailers), ...coauthors]);
  return [...account, outcomeOf(state), [...trailers].join("\n")].filter(Boolean).join("\n\n");
}

/** The plan's title. If every commit has a conventional type, it gets the most significant one. */
function subjectFor({ filePlan, planPath }: RunState, subjects: string[]): string {
  const kinds = subjects.map((subject) => CONVENTIONAL.exec(subject));
  const title = inert(titleOf(filePlan) ?? `Carry out ${planPath}`);
  if (kinds.includes(null) || CONVENTIONAL.test(title)) return oneLine(title, MAX_SUBJECT);
  const types = kinds.map((kind) => kind?.[1]);
  const type = ["feat", "fix"].find((one) => types.includes(one)) ?? types[0] ?? "chore";
  const breaks = kinds.some((kind) => kind?.[3]) ? "!" : "";
  const words = title.replace(/^\p{Lu}(?!\p{Lu})/u, (first) => first.toLowerCase());
  return oneLine(`${type}${breaks}: ${words}`, MAX_SUBJECT);
}

function outcomeOf(state: RunState): string {
  const earlier = [...state.records.values()].filter(({ landing }) => landing?.merged).length;
  const note = earlier > 0 ? ` That counts ${count(earlier, "step")} merged earlier.` : "";
  const outcome = inert(`From ${state.planPath}, ${landedTextOf(state)}.${note}`);
  return [outcome, closingLines(runStatus(state, false).steps)].filter(Boolean).join("\n\n");
}

function bullet(subject: string): string {
  return oneLine(`- ${subject}`, MAX_LINE);
}

function listed<T>(items: T[], line: (item: T) => string): string[] {
  const more = items.length - MAX_COMMITS_LISTED;
  const lines = items.slice(0, MAX_COMMITS_LISTED).map(line);
  return more > 0 ? [...lines, `- and ${count(more, "more commit")}`] : lines;
}

/** A commit's message without its receipt, which holds only for that commit. */
function partsOf({ message }: Commit): { subject: string; body: string; trailers: string[] } {
  const [subject = "", ...paragraphs] = message.trim().split(/\n{2,}/);
  // An indented line continues a trailer.
  const last = paragraphs.at(-1)?.split(/\n(?! )/) ?? [];
  const hasTrailers = isTrailers(last.map((trailer) => oneLine(trailer)).join("\n"));
  return {
    subject: oneLine(subject),
    body: paragraphs.slice(0, hasTrailers ? -1 : undefined).join("\n\n"),
    trailers: hasTrailers ? last.filter((line) => !line.startsWith("Proctor-")) : [],
  };
}
