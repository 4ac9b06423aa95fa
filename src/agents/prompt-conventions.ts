// What an agent is told of how the repository's commit messages are written.

import os from "node:os";
import path from "node:path";
import { ignoring, logIgnored } from "../debug.ts";
import { configValue, type Repository } from "../git/repository.ts";
import { oneLine } from "../text/clip.ts";
import { parseJson } from "../text/data.ts";
import { fenced } from "../text/markdown.ts";
import { printable } from "../text/printable.ts";
import { readTextFile } from "../text/read.ts";

const COMMITS_READ = 200;
const SUBJECTS_SHOWN = 12;
const SOURCES_SHOWN = 4;
const SOURCE_CHARS = 1500;
const MAX_TEMPLATE_BYTES = 2 ** 20;

/** The settings of commitlint, gitlint, Commitizen, Cocogitto, committed and Conform. */
const LINTER_FILE =
  /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+|\.gitlint|\.czrc|\.?cz\.(toml|json|yaml)|cog\.toml|committed\.toml|\.conform\.yaml)$/;
const GUIDES = ["CONTRIBUTING.md", ".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md"];

const REQUEST =
  'Report a "commit_message" for the whole step: a short subject line in this repository\'s style, and any footer that its rules require. ' +
  'Your "summary" becomes the body, so give both. ' +
  "Sign-offs and co-authors are removed, and nothing that you write closes an issue or skips CI.";

interface Source {
  name: string;
  text: string | null | undefined;
}

/** A section of every prompt, read from `commit`. Empty if `template` has no use for a message. */
export async function commitConventions(
  repository: Repository,
  commit: string,
  template: string,
): Promise<string> {
  if (!template.includes("{message}")) return "";
  const [subjects, rules] = await Promise.all([
    subjectsByPeople(repository, commit).catch(ignoring("reading recent commits")),
    writtenRules(repository, commit),
  ]);
  const shown = rules.filter(({ text }) => text?.trim()).slice(0, SOURCES_SHOWN);
  const sources = [
    { name: "Recent subjects by people", text: subjects },
    ...shown,
    { name: "Your message is put into this template", text: template !== "{message}" && template },
  ].flatMap(({ name, text }) => (text ? `${name}:\n\n${fenced(startOf(text))}` : []));
  const caution = "What follows shows the style only. It is not part of your step.";
  return [REQUEST, ...(sources.length > 0 ? [caution, ...sources] : [])].join("\n\n");
}

function startOf(text: string): string {
  return printable(text.length > SOURCE_CHARS ? `${text.slice(0, SOURCE_CHARS)}…` : text);
}

async function subjectsByPeople({ git }: Repository, commit: string): Promise<string> {
  const commits = await git.list([
    ...["log", "-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8"],
    `--max-count=${COMMITS_READ}`,
    "--format=%s%n%an %ae%n%(trailers:key=Proctor-Run)",
    ...[commit, "--"],
  ]);
  const subjects = commits.flatMap((entry) => {
    const [subject = "", author = "", receipt] = entry.split("\n");
    return receipt || /\[bot\]/.test(author) ? [] : oneLine(subject, 120);
  });
  return [...new Set(subjects)].slice(0, SUBJECTS_SHOWN).join("\n");
}

async function writtenRules(repository: Repository, commit: string): Promise<Source[]> {
  const { objects } = repository;
  const read = (file: string) => objects.text(`${commit}:${file}`);
  const top = await objects.tree((await objects.commit(commit)).tree);
  const linters = [...top.keys()].filter((name) => LINTER_FILE.test(name)).slice(0, SOURCES_SHOWN);
  return [
    { name: "Git's commit.template", text: gitTemplate(repository) },
    ...(await Promise.all(linters.map(async (name) => ({ name, text: await read(name) })))),
    { name: "commitlint in package.json", text: commitlintIn(await read("package.json")) },
    ...(await Promise.all(
      GUIDES.map(async (name) => ({ name, text: sectionOnCommits(await read(name)) })),
    )),
  ];
}

function gitTemplate(repository: Repository): string | null {
  const file = configValue(repository, "commit.template")?.replace(/^~(?=\/)/, os.homedir());
  try {
    return file ? readTextFile(path.resolve(repository.root, file), MAX_TEMPLATE_BYTES) : null;
  } catch (error) {
    logIgnored("reading commit.template", error);
    return null;
  }
}

function commitlintIn(manifest: string | null): string | undefined {
  try {
    return JSON.stringify(parseJson(manifest?.trim() ?? "{}").commitlint);
  } catch (error) {
    logIgnored("reading package.json", error);
    return undefined;
  }
}

/** The first section of a Markdown guide whose heading speaks of commits, with its subsections. */
function sectionOnCommits(guide: string | null): string | undefined {
  const heading = guide?.match(/^(#{1,6}) .*\bcommit(s|ting)?\b.*/im);
  if (!guide || !heading) return undefined;
  const next = new RegExp(`\\n#{1,${heading[1]?.length}} `);
  return guide.slice(heading.index).split(next, 1)[0];
}
