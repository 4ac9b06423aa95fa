/** Replaces the text from `start` to `end`. Without `end`, it inserts. */
export interface TextEdit {
  start: number;
  end?: number;
  text: string;
}

/** Applies edits to a text. Of two that overlap, the one that starts first, or is longer, wins. */
export function applyEdits(text: string, edits: TextEdit[]): string {
  const endOf = ({ start, end = start }: TextEdit) => end;
  let result = "";
  let done = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || endOf(b) - endOf(a))) {
    if (edit.start < done) continue;
    result += text.slice(done, edit.start) + edit.text;
    done = endOf(edit);
  }
  return result + text.slice(done);
}
