// The list of steps and files beside the diffs.
import type { FileChange } from "../../src/queries/change.ts";
import { proofStateOf, proofText } from "../../src/rules/proof-summary.ts";
import { count } from "../../src/text/clip.ts";
import { StatusIcon } from "../parts/status.tsx";
import { type Draft, fileKey, isOn, useDraft, written } from "./draft.ts";
import { LineCounts } from "./file.tsx";
import { goTo } from "./keys.ts";
import type { Section } from "./sections.ts";

const show = (id: string) => () => goTo(document.getElementById(id));

export function Outline({ draft, sections }: { draft: Draft; sections: Section[] }) {
  return (
    <nav className="outline" aria-label="Outline">
      {sections.map(({ id, landing, files }) => (
        <div key={id}>
          {landing && (
            <button type="button" title={proofText(landing) ?? undefined} onClick={show(id)}>
              <StatusIcon variant={proofStateOf(landing) ?? "unproved"} />
              <b>{landing.title}</b>
            </button>
          )}
          <ul className={landing ? "nested" : undefined}>
            {files.map((entry) => (
              <Entry key={entry.id} draft={draft} id={entry.id} file={entry.file} />
            ))}
          </ul>
        </div>
      ))}
    </nav>
  );
}

function Entry({ draft, id, file }: { draft: Draft; id: string; file: FileChange }) {
  const isRead = useDraft(draft, ({ read }) => read.includes(fileKey(file)));
  const comments = useDraft(draft, (all) => written(all).filter((one) => isOn(file, one)).length);
  const notes = file.notes.length;
  const folder = file.path.slice(0, file.path.lastIndexOf("/") + 1);
  return (
    <li>
      <button
        type="button"
        className={isRead ? "is-read" : undefined}
        title={file.path}
        onClick={show(id)}
      >
        <span className="path">
          <span className="quiet">{folder}</span>
          <span>{file.path.slice(folder.length)}</span>
        </span>
        {notes > 0 && <Tally tone="input-required" amount={notes} noun="note" />}
        {comments > 0 && <Tally tone="mine" amount={comments} noun="comment" />}
        {isRead ? <span className="quiet">read</span> : <LineCounts files={[file]} />}
      </button>
    </li>
  );
}

function Tally({ tone, amount, noun }: { tone: string; amount: number; noun: string }) {
  const label = count(amount, noun);
  return (
    <span className={`tally ${tone}`} role="img" aria-label={label} title={label}>
      {amount}
    </span>
  );
}
