// Finds the tests that are written in documentation, in Python and Rust.
import { contains, textAt } from "../../syntax/nodes.ts";
import type { NamedFunction, Span } from "../../syntax/outline.ts";
import type { Version } from "./files.ts";

/** A docstring, or a run of `///` lines. */
export interface DocComment extends Span {
  text: string;
  /** The function that it documents, if it documents one. */
  subject: NamedFunction | undefined;
  /** The name of the function or class that it documents. Empty for a module. */
  name: string;
}

const RUST_DOC = /(?:^[ \t]*\/\/\/.*\r?\n)+/gm;

export function docCommentsIn({ text, outline }: Version): DocComment[] {
  if (!outline) return [];
  const { language, literals, functions, declarations } = outline;
  if (language === "python")
    return literals
      .filter(({ isDoc }) => isDoc)
      .map((doc) => {
        const subject = functions.find(({ body }) => body.start === doc.start);
        const { name = "" } = subject ?? declarations.find((each) => contains(each, doc)) ?? {};
        return { ...doc, text: textAt(text, doc), subject, name };
      });
  if (language !== "rust") return [];
  let [line, counted] = [1, 0];
  const lineAt = (offset: number) => {
    line += text.slice(counted, offset).split("\n").length - 1;
    counted = offset;
    return line;
  };
  return [...text.matchAll(RUST_DOC)].map(({ 0: doc, index: start }) => {
    const end = start + doc.length;
    const span = { start, end, line: lineAt(start), endLine: lineAt(end) - 1 };
    const follows = (item: Span) => item.line <= span.endLine + 1 && span.endLine < item.endLine;
    const subject = functions.findLast(follows);
    return {
      ...span,
      text: doc,
      subject,
      name: (subject ?? declarations.find(follows))?.name ?? "",
    };
  });
}

export const hasExample = ({ text }: DocComment) => /^[ \t]*(>>> |\/\/\/\s*```)/m.test(text);

/** Whether an example expects something: output in Python, an assertion in Rust. */
export const exampleAsserts = ({ text }: DocComment) =>
  /assert|should_panic|^[ \t]*(>>>|\.\.\.) .*\r?\n[ \t]*(?!>>>|\.\.\.|"""|''')\S/m.test(text);

/** The function in another version of the file that has the same name and owner. */
export function sameFunctionIn(version: Version | null, { name, owner }: NamedFunction) {
  return version?.outline?.functions.find((each) => each.name === name && each.owner === owner);
}
