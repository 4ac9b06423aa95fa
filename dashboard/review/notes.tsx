// What stands beside a file's lines: proctor's notes, and the person's comments.
import { type KeyboardEvent, useEffect, useRef } from "react";
import type { FileNote } from "../../src/queries/change.ts";
import { useSignal } from "../data/signal.ts";
import { Prose } from "../parts/layout.tsx";
import { commentKey, type Draft, type DraftComment, useDraft } from "./draft.ts";

const KINDS: Record<FileNote["kind"], string> = { doubt: "Doubt", "test-edit": "Test edit" };

/** `isApart` says that the note is not beside its line, and so has to name it. */
export function Note({ note, isApart }: { note: FileNote; isApart?: boolean }) {
  return (
    <div className="callout input-required line-note" role="note" tabIndex={-1}>
      <p>
        <b>{KINDS[note.kind]}</b>{" "}
        <span className="quiet">
          in step {note.step}
          {isApart && note.line !== null && `, at line ${note.line}`}
          {note.kind === "doubt" && note.line === null && ", on a line that has changed since"}
        </span>
      </p>
      <Prose>{note.text}</Prose>
    </div>
  );
}

interface CommentProps {
  draft: Draft;
  comment: DraftComment;
  isApart?: boolean;
}

export function Comment({ draft, comment, isApart }: CommentProps) {
  const key = commentKey(comment);
  const { path, line, code } = comment;
  const text = useDraft(
    draft,
    ({ comments }) => comments.find((one) => commentKey(one) === key)?.text ?? "",
  );
  const box = useRef<HTMLTextAreaElement>(null);
  const wantsFocus = useSignal(draft.wantsFocus) === key;
  useEffect(() => {
    if (!wantsFocus) return;
    box.current?.focus();
    draft.wantsFocus.set(null);
  }, [wantsFocus, draft]);

  /** Gives the focus back to the comment's line, or else to its file. */
  function leave(keeps: boolean) {
    const row = box.current?.closest("tr")?.previousElementSibling;
    const place = box.current?.closest<HTMLElement>("section");
    (row?.querySelector("button") ?? place)?.focus();
    if (!keeps) draft.remove(key);
  }

  function onKeyDown(event: KeyboardEvent) {
    const isDone = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (!isDone && event.key !== "Escape") return;
    event.preventDefault();
    leave(text.trim() !== "");
  }

  const where = line === null ? path : `${path}:${line}`;
  return (
    <div className="callout mine line-note" tabIndex={-1}>
      <p>
        <b>Your comment</b> <span className="quiet">{isApart && `on ${where}, `}not sent yet</span>
        <button type="button" className="plain-button" onClick={() => leave(false)}>
          Remove
        </button>
      </p>
      {isApart && code && <code>{code}</code>}
      <textarea
        ref={box}
        rows={2}
        aria-label={`Your comment on ${where}`}
        placeholder="What should change? It is kept as you type."
        value={text}
        onChange={({ target }) => draft.write(key, target.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
