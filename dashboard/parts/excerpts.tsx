// Fetches and shows an attempt's diff.
import { useMemo } from "react";
import type { Excerpt } from "../../src/queries/step.ts";
import { count } from "../../src/text/clip.ts";
import { withControlsVisible } from "../data/sanitize.ts";
import { useData } from "../data/use-data.ts";
import { Await, numbered } from "./layout.tsx";

export function Diff({ url }: { url: string }) {
  const loaded = useData<Excerpt>(url, "never", withControlsVisible);
  const text = loaded.data?.text ?? "";
  const blocks = useMemo(() => numbered(blocksOf(text)), [text]);
  return (
    <Await loaded={loaded}>
      {({ omittedBytes }) =>
        text.trim() ? (
          <>
            <pre className="code diff">
              <code>
                {blocks.map(([place, { kind, lines }]) => (
                  <span key={place} className={kind}>{`${lines.join("\n")}\n`}</span>
                ))}
              </code>
            </pre>
            {omittedBytes > 0 && (
              <p className="callout input-required">
                The diff goes on for {count(omittedBytes, "more byte")}. Read the rest in git.
              </p>
            )}
          </>
        ) : (
          <p className="quiet">No change to show.</p>
        )
      }
    </Await>
  );
}

const LINE_KINDS: Record<string, string> = {
  "+": "added",
  "-": "removed",
  "@": "hunk",
  "\\": "hunk",
};

/**
 * Groups a diff's consecutive lines of the same kind, so that each group needs only one element.
 */
function blocksOf(diff: string) {
  const blocks: { kind: string; lines: string[] }[] = [];
  let inHeader = true;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    inHeader = line.startsWith("diff ") || (inHeader && !line.startsWith("@@"));
    const kind = inHeader ? "file" : (LINE_KINDS[line.charAt(0)] ?? "same");
    const last = blocks.at(-1);
    if (last?.kind === kind) last.lines.push(line);
    else blocks.push({ kind, lines: [line] });
  }
  return blocks;
}
