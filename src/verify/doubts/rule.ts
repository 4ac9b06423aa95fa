// A rule reads a change and returns its doubts. To add one, write a file here and list it in
// `find-doubts.ts`.
import type { Doubt } from "../../rules/verification.ts";
import type { Outline } from "../../syntax/outline.ts";
import type { FileChange } from "../source-changes.ts";

export type Rule = (change: RuleInput) => Doubt[] | Promise<Doubt[]>;

export interface RuleInput {
  /** The changed source and test files that the parser can read. */
  files: ParsedFile[];
  /** The paths of all new files, of any kind. */
  addedPaths: string[];
  /** What the step was asked to do: its title, its text and people's corrections. */
  request: string;
  /** The same without directives, since the command of a check asks for nothing. */
  prose: string;
  /** The paths that hold any of `words` after the change, among those that match `globs`. */
  search(words: string[], globs: string[]): Promise<string[]>;
  /** Any file's text after the change. */
  read(path: string): Promise<string | null>;
}

export interface ParsedFile extends Pick<FileChange, "path" | "role" | "addedLines"> {
  before: Code | null;
  after: Code | null;
}

/** One version of a file. */
export interface Code extends Outline {
  text: string;
}

export type FunctionOutline = Outline["functions"][number];
export type TestOutline = Outline["tests"][number];
