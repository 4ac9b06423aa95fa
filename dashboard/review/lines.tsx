// The lines of one file's diff, with each note and comment below the line that it concerns.
import { type ReactNode, useMemo } from "react";
import {
  type ChangeData,
  computeNewLineNumber,
  computeOldLineNumber,
  Decoration,
  Diff,
  type EventMap,
  getChangeKey,
  Hunk,
  type HunkData,
  parseDiff,
  type RenderGutter,
  useSourceExpansion,
} from "react-diff-view";
import type { FileChange, FileNote } from "../../src/queries/change.ts";
import type { FileDiff } from "../../src/queries/file-diff.ts";
import { count } from "../../src/text/clip.ts";
import { renderToken, tokensOf } from "./syntax.tsx";

/** The parser wants a file's header. The real paths are left out, since they may hold anything. */
const HEADER = "diff --git a/f b/f\n--- a/f\n+++ b/f\n";
const LINES_PER_EXPANSION = 100;

export type Place = Pick<FileNote, "side" | "line">;

/** A note or a comment. One whose line is not shown goes above the diff, where it `isApart`. */
export interface Remark extends Place {
  render(isApart: boolean): ReactNode;
}

interface LinesProps {
  file: FileChange;
  diff: Extract<FileDiff, { kind: "text" }>;
  remarks: Remark[];
  /** Must not change between renders, or every line is drawn again. */
  onComment(place: Place, code: string): void;
}

const lineOf = (change: ChangeData, side: Place["side"]) =>
  side === "before" ? computeOldLineNumber(change) : computeNewLineNumber(change);

function placeOf(change: ChangeData): Place {
  const side = change.type === "delete" ? "before" : "after";
  return { side, line: lineOf(change, side) };
}

export function Lines({ file, diff, remarks, onComment }: LinesProps) {
  const { source } = diff;
  const [parsed] = useMemo(() => parseDiff(HEADER + diff.hunks), [diff]);
  const own = useMemo(() => parsed?.hunks ?? [], [parsed]);
  const [hunks, expand] = useSourceExpansion(own, source || null);
  const tokens = useMemo(() => {
    const bytes = Math.max(diff.bytesBefore, diff.bytesAfter);
    return tokensOf({ path: file.path, hunks: own, source: diff.source, bytes });
  }, [file.path, own, diff]);

  const changes = hunks.flatMap((hunk) => hunk.changes);
  const widgets: Record<string, ReactNode[]> = {};
  const apart: ReactNode[] = [];
  for (const { side, line, render } of remarks) {
    const change = changes.find((one) => lineOf(one, side) === line);
    if (!change) apart.push(render(true));
    else widgets[getChangeKey(change)] = [...(widgets[getChangeKey(change)] ?? []), render(false)];
  }

  const gutterEvents = useMemo<EventMap>(
    () => ({ onClick: ({ change }) => change && onComment(placeOf(change), change.content) }),
    [onComment],
  );
  const first = changes.find(({ type }) => type !== "normal");
  const firstKey = first && getChangeKey(first);
  const renderGutter = useMemo(() => gutterWithStopAt(firstKey), [firstKey]);

  const sourceLines = source ? source.replace(/\n$/, "").split("\n").length : 0;
  const endOf = (hunk?: HunkData) => (hunk ? hunk.oldStart + hunk.oldLines : 1);
  const gap = (from: number, to: number, isLast: boolean) => {
    if (to <= from) return [];
    const size = Math.min(to - from, LINES_PER_EXPANSION);
    const start = isLast ? from : to - size;
    return (
      <Decoration key={`gap ${from}`}>
        {source ? (
          <button type="button" onClick={() => expand(start, start + size)}>
            Show {size < to - from && `${size} of `}
            {count(to - from, "unchanged line")}
          </button>
        ) : (
          <span>{count(to - from, "unchanged line")}</span>
        )}
      </Decoration>
    );
  };

  return (
    <>
      {apart}
      <Diff
        diffType="modify"
        viewType="unified"
        {...{ hunks, tokens, widgets, gutterEvents, renderGutter, renderToken }}
      >
        {() =>
          hunks.flatMap((hunk, index) =>
            [
              gap(endOf(hunks[index - 1]), hunk.oldStart, false),
              <Hunk key={hunk.oldStart} hunk={hunk} />,
              index === hunks.length - 1 ? gap(endOf(hunk), sourceLines + 1, true) : [],
            ].flat(),
          )
        }
      </Diff>
      {parsed && parsed.oldEndingNewLine !== parsed.newEndingNewLine && (
        <p className="quiet aside">
          The newline at the end of the file was {parsed.newEndingNewLine ? "added" : "removed"}.
        </p>
      )}
    </>
  );
}

/** A file has one Tab stop, at the line with the key `stop`. The arrow keys reach the others. */
function gutterWithStopAt(stop: string | undefined): RenderGutter {
  return ({ change, side, renderDefault }) => {
    const place = placeOf(change);
    if ((side === "old") !== (place.side === "before")) return renderDefault();
    return (
      <button
        type="button"
        className="line-number"
        tabIndex={getChangeKey(change) === stop ? 0 : -1}
        aria-label={`Comment on ${place.side === "before" ? "removed " : ""}line ${place.line}`}
      >
        {place.line}
      </button>
    );
  };
}
