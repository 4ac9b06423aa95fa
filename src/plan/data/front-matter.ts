import type { Problems } from "../problems.ts";
import type { DataValue } from "./value.ts";
import { parseYaml } from "./yaml.ts";

/** The start of `text`, up to the line that closes its YAML front matter. Empty if it has none. */
export function frontMatterIn(text: string): string {
  const opening = /^\s*---[ \t]*[\r\n]/.exec(text)?.[0].length;
  const length = opening ? text.slice(opening).search(/^(?:---|\.\.\.)[ \t]*$/m) : -1;
  return opening && length >= 0 ? text.slice(0, opening + length) : "";
}

export function parseFrontMatter(text: string, problems: Problems): DataValue {
  // Backlog.md accepts `assignee: @name`, which YAML does not. The length must stay the same.
  const yaml = frontMatterIn(text).replace(/^(?:assignee|reporter):.*(?:\s+- .*)*/gm, (field) =>
    field.replaceAll("@", "_"),
  );
  return parseYaml(yaml, problems);
}
