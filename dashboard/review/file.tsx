// One file of the review: its header, and its lines once it comes near the screen.
import { memo, type ReactNode, useCallback, useEffect, useRef, useState } from "react";
import type { FileChange, LandedChange } from "../../src/queries/change.ts";
import type { FileDiff } from "../../src/queries/file-diff.ts";
import { proofStateOf, proofText } from "../../src/rules/proof-summary.ts";
import { count, grouped, short } from "../../src/text/clip.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { Await, numbered } from "../parts/layout.tsx";
import { Pill } from "../parts/status.tsx";
import { commentKey, Draft, fileKey, isOn, useComments, useDraft } from "./draft.ts";
import { Lines, type Place, type Remark } from "./lines.tsx";
import { Comment, Note } from "./notes.tsx";

/** A file with more changed lines is shown only on request, unless there is a note on it. */
const LARGE_LINES = 1000;
const LINE_HEIGHT_PX = 19;
const MAX_QUOTED_CODE = 200;
const SUBMODULE = "160000";
const MODES: Record<string, string> = {
  100644: "a plain file",
  100755: "executable",
  120000: "a link",
  [SUBMODULE]: "a submodule",
};

interface FileProps {
  id: string;
  run: string;
  /** The commit whose change this is. */
  commit: string;
  file: FileChange;
  /** The landings that changed the file, where the page does not already say so. */
  by?: LandedChange[];
}

export const FileView = memo(({ id, run, commit, file, by }: FileProps) => {
  const { path, from, before, after, notes } = file;
  const draft = Draft.of(run);
  const comments = useComments(draft, (comment) => isOn(file, comment));
  const isRead = useDraft(draft, ({ read }) => read.includes(fileKey(file)));
  const comment = useCallback(
    ({ side, line }: Place, code: string) => {
      const blob = file[side]?.id ?? "";
      draft.open({
        path: file.path,
        commit,
        blob,
        side,
        line,
        code: code.slice(0, MAX_QUOTED_CODE),
      });
    },
    [draft, file, commit],
  );
  const remarks: Remark[] = [
    ...numbered(notes).map(([place, note]) => ({
      ...note,
      render: (isApart: boolean) => <Note key={place} note={note} isApart={isApart} />,
    })),
    ...comments.map((one) => ({
      ...one,
      render: (isApart: boolean) => (
        <Comment key={commentKey(one)} draft={draft} comment={one} isApart={isApart} />
      ),
    })),
  ];
  const onFile = remarks.filter(({ line }) => line === null);
  const onLines = remarks.filter(({ line }) => line !== null);

  return (
    <section id={id} className="changed-file" aria-label={path} tabIndex={-1}>
      <header>
        <h3>
          <code>{from ? `${from} → ${path}` : path}</code>
        </h3>
        <span className="quiet">{kindOf(file)}</span>
        <LineCounts files={[file]} />
        {by?.map((landing) => (
          <Pill key={landing.step} variant={proofStateOf(landing) ?? "unproved"}>
            {`${landing.step}: ${proofText(landing)}`}
          </Pill>
        ))}
        <span className="buttons">
          {isRead && remarks.length > 0 && <em>{count(remarks.length, "note")}</em>}
          <button
            type="button"
            className="plain-button"
            aria-label={`Comment on ${path}`}
            onClick={() => {
              draft.markRead(fileKey(file), false);
              comment({ side: after ? "after" : "before", line: null }, "");
            }}
          >
            Comment
          </button>
          <label>
            <input
              type="checkbox"
              checked={isRead}
              onChange={({ target }) => draft.markRead(fileKey(file), target.checked)}
            />
            Read
          </label>
        </span>
      </header>
      {/* These do not wait for the lines, so a comment can be typed while those load. */}
      {!isRead && onFile.map(({ render }) => render(true))}
      {!isRead &&
        (before?.id === after?.id || [before?.mode, after?.mode].includes(SUBMODULE) ? (
          <Without remarks={onLines}>
            {before?.id === after?.id
              ? "Its contents are the same."
              : `It goes from ${short(before?.id ?? "nothing")} to ${short(after?.id ?? "nothing")}.`}
          </Without>
        ) : (
          <Contents run={run} file={file} remarks={onLines} onComment={comment} />
        ))}
    </section>
  );
});

function kindOf({ status, before, after }: FileChange): string {
  const isNewMode = after && after.mode !== (before?.mode ?? "100644");
  const mode = isNewMode ? [`now ${MODES[after.mode] ?? after.mode}`] : [];
  return [...(status === "changed" ? [] : [status]), ...mode].join(", ");
}

export function LineCounts({ files }: { files: FileChange[] }) {
  const added = files.reduce((sum, file) => sum + file.linesAdded, 0);
  const deleted = files.reduce((sum, file) => sum + file.linesDeleted, 0);
  return (
    <span className="line-counts">
      {added > 0 && <ins>+{grouped(added)}</ins>} {deleted > 0 && <del>−{grouped(deleted)}</del>}
    </span>
  );
}

/** Stands in for lines that are not shown. */
function Without({ remarks, children }: { remarks: Remark[]; children: ReactNode }) {
  return (
    <>
      {remarks.map(({ render }) => render(true))}
      <p className="quiet aside">{children}</p>
    </>
  );
}

type ContentsProps = Omit<Parameters<typeof Lines>[0], "diff"> & { run: string };

function Contents({ run, ...props }: ContentsProps) {
  const { file, remarks } = props;
  const changed = file.linesAdded + file.linesDeleted;
  const [isWanted, setWanted] = useState(remarks.length > 0);
  const isLarge = changed > LARGE_LINES;
  const placeholder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isWanted || isLarge || !placeholder.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setWanted(true),
      { rootMargin: "150% 0px" },
    );
    observer.observe(placeholder.current);
    return () => observer.disconnect();
  }, [isWanted, isLarge]);

  const ids = {
    ...(file.before && { before: file.before.id }),
    ...(file.after && { after: file.after.id }),
  };
  const loaded = useData<FileDiff>(isWanted ? api.run(run, "change/file", ids) : null, "never");
  const diff = loaded.data;
  if (!isWanted && isLarge)
    return (
      <Without remarks={remarks}>
        <button type="button" onClick={() => setWanted(true)}>
          Show {count(changed, "changed line")}
        </button>
      </Without>
    );
  if (!diff)
    return (
      <div
        ref={placeholder}
        className="aside"
        style={{ minHeight: loaded.error ? 0 : changed * LINE_HEIGHT_PX }}
      >
        {loaded.error && remarks.map(({ render }) => render(true))}
        <Await loaded={loaded}>{() => null}</Await>
      </div>
    );
  const sizes = [file.before && diff.bytesBefore, file.after && diff.bytesAfter]
    .flatMap((bytes) => (bytes === null ? [] : count(bytes, "byte")))
    .join(" → ");
  if (diff.kind !== "text" || !diff.hunks) {
    const what = {
      binary: "A binary file",
      "too-large": "Too large to compare",
      text: "An empty file",
    };
    return (
      <Without remarks={remarks}>
        {what[diff.kind]}: {sizes}.
      </Without>
    );
  }
  return (
    <>
      {!diff.isUtf8 && (
        <p className="quiet aside">
          This file is not UTF-8. Bytes that cannot be read show as �, so two lines may look alike
          and still differ.
        </p>
      )}
      <Lines {...props} diff={diff} />
      {diff.omittedCharacters > 0 && (
        <p className="callout input-required line-note">
          The diff goes on for {count(diff.omittedCharacters, "more character")}. Read the rest with{" "}
          <code>proctor diff</code>.
        </p>
      )}
    </>
  );
}
