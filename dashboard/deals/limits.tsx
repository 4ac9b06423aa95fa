// A principal's limits in words, and the dialog that changes them.
import type { About, Limit, Limits } from "@proctor/negotiation";
import { useEffect, useRef, useState } from "react";
import type { LimitPart } from "../../src/deals/limit-parts.ts";
import { actAs, notice } from "../data/actions.ts";
import { useSingleFlight } from "../parts/forms.tsx";
import { limitOn } from "./terms.tsx";

const LABELS: Record<LimitPart, string> = {
  min: "At least",
  max: "At most",
  oneOf: "One of",
  ideal: "Ideally",
  weight: "Weight",
};
const DATE_LABELS = { ...LABELS, min: "No earlier than", max: "No later than" };

export function LimitList({ lines }: { lines: string[] }) {
  if (lines.length === 0) return <p className="quiet">You have set no limits.</p>;
  return (
    <ul>
      {lines.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}

interface LimitsProps {
  principal: string;
  title: string;
  about: About & { version: string };
  limits: Limits;
  /** Terms that have been offered, and so may want a limit. */
  terms: string[];
}

/** The dialog keeps the limits and the version from when it was opened. */
export function LimitsButton(props: LimitsProps) {
  const [opened, setOpened] = useState<LimitsProps | null>(null);
  return (
    <>
      <button type="button" onClick={() => setOpened(props)}>
        Set limits
      </button>
      {opened && (
        <LimitsDialog
          {...opened}
          isStale={opened.about.version !== props.about.version}
          onClose={() => setOpened(null)}
        />
      )}
    </>
  );
}

function LimitsDialog(props: LimitsProps & { isStale: boolean; onClose(): void }) {
  const { principal, title, about, limits, terms, isStale, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, run } = useSingleFlight();
  const [refusal, setRefusal] = useState<string>();
  useEffect(() => dialog.current?.showModal(), []);
  // An outdated form would be refused for ever. The notice on the page says why it was closed.
  useEffect(() => {
    if (refusal && isStale) dialog.current?.close();
  }, [refusal, isStale]);

  async function save(form: HTMLFormElement) {
    const isSaved = await actAs(principal, { act: "limits", limits: changesIn(form), ...about });
    if (isSaved) dialog.current?.close();
    else setRefusal(notice.get()?.text);
  }

  return (
    <dialog ref={dialog} className="limits" aria-label={title} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void run(() => save(event.currentTarget));
        }}
      >
        <h2>{title}</h2>
        <p className="quiet">
          Give a range of numbers or dates (2027-03-15), or a list with commas. Your agent cannot go
          beyond these, and no counterpart sees them.
        </p>
        {[...new Set([...Object.keys(limits), ...terms])].map((term) => (
          <TermFields key={term} term={term} limit={limitOn(limits, term)} />
        ))}
        <TermFields />
        {refusal && (
          <p className="words callout failed" role="alert">
            {refusal}
          </p>
        )}
        <div className="buttons">
          <button type="submit" className="primary" aria-busy={busy}>
            Save limits
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** The fields of one term's limit. With no `term`, the person names it. */
function TermFields({ term, limit }: { term?: string; limit?: Limit }) {
  const range: LimitPart[] = limit?.oneOf ? [] : ["min", "max"];
  const list: LimitPart[] = limit && !limit.oneOf ? [] : ["oneOf"];
  const labels = typeof (limit?.min ?? limit?.max) === "string" ? DATE_LABELS : LABELS;
  const textOf = (part: LimitPart) =>
    part === "oneOf" ? limit?.oneOf?.map((one) => JSON.stringify(one)).join(", ") : limit?.[part];
  return (
    <fieldset name={term}>
      <legend>{term ?? "Another term"}</legend>
      {term === undefined && (
        <label>
          Name <input name="term" />
        </label>
      )}
      {[...range, ...list, "ideal" as const, "weight" as const].map((part) => (
        <label key={part} className={limit?.oneOf && part === "oneOf" ? "wide" : undefined}>
          {labels[part]} <input name={part} defaultValue={String(textOf(part) ?? "")} />
        </label>
      ))}
    </fieldset>
  );
}

/** The fields that the person changed, by term. The others keep their exact values. */
function changesIn(form: HTMLFormElement) {
  const terms = [...form.querySelectorAll("fieldset")].flatMap((fieldset) => {
    const changed = [...fieldset.querySelectorAll("input")]
      .filter(({ value, defaultValue }) => value !== defaultValue)
      .map(({ name, value }) => [name, value] as const);
    const { term = fieldset.name, ...parts } = Object.fromEntries(changed);
    return changed.length > 0 ? [[term.trim(), parts] as const] : [];
  });
  return Object.fromEntries(terms);
}
