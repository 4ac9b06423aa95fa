// The buttons and forms that send an action to the server.
import { type ReactNode, useId, useRef, useState } from "react";
import { Prose } from "./layout.tsx";
import { ignoreRepeatedClick } from "./pointer.ts";

/** Text that was typed but not sent, by field id, so that it survives a visit to another page. */
const drafts = new Map<string, string>();

/**
 * Ignores a new action while one is under way. Buttons are not disabled for this, because a
 * disabled button loses the keyboard focus.
 */
export function useSingleFlight() {
  const [busy, setBusy] = useState(false);
  // `busy` changes only with the next render, and a second press may come before that.
  const isUnderWay = useRef(false);
  async function run(act: () => Promise<unknown>) {
    if (isUnderWay.current) return;
    ignoreRepeatedClick();
    isUnderWay.current = true;
    setBusy(true);
    await act().finally(() => {
      isUnderWay.current = false;
      setBusy(false);
    });
  }
  return { busy, run };
}

interface ActionButtonProps {
  children: string;
  /** It is given what was typed into `fields`, by their names. Empty ones are left out. */
  act: (typed: Record<string, string>) => Promise<boolean>;
  primary?: boolean;
  /**
   * A question that the user must confirm first, for an action that is hard to undo. What is then
   * sent is the `act` from when the question was asked, with the version that was on the screen.
   */
  confirm?: string;
  /** What to show below `confirm`, such as inputs. Unlike the question, it stays up to date. */
  fields?: ReactNode;
  /** The action that is confirmed loses nothing, so it is not shown in red. */
  isHarmless?: boolean;
  /** Whether to show the button. A question that is open stays open without it. */
  isOffered?: boolean;
}

export function ActionButton(props: ActionButtonProps) {
  const { children, act, primary, confirm, fields, isHarmless, isOffered = true } = props;
  const { busy, run } = useSingleFlight();
  const dialog = useRef<HTMLDialogElement>(null);
  const [asked, setAsked] = useState({ confirm, act });
  function onClick() {
    if (!confirm) return void run(() => act({}));
    ignoreRepeatedClick();
    setAsked({ confirm, act });
    dialog.current?.showModal();
  }
  return (
    <>
      {isOffered && (
        <button
          type="button"
          className={primary ? "primary" : undefined}
          aria-busy={busy}
          onClick={onClick}
        >
          {children}
        </button>
      )}
      {(confirm || asked.confirm) && (
        <dialog ref={dialog} aria-label={children}>
          <form method="dialog" className="stack">
            <Prose>{asked.confirm ?? ""}</Prose>
            {fields}
            <div className="buttons">
              <button type="button" onClick={() => dialog.current?.close()}>
                Go back
              </button>
              <button
                type="submit"
                className={isHarmless ? "primary" : "danger"}
                onClick={({ currentTarget }) => run(() => asked.act(typedIn(currentTarget.form)))}
              >
                {children}
              </button>
            </div>
          </form>
        </dialog>
      )}
    </>
  );
}

function typedIn(form: HTMLFormElement | null): Record<string, string> {
  const inputs = [...(form?.querySelectorAll("input") ?? [])].filter(({ value }) => value.trim());
  return Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()]));
}

interface MessageFormProps {
  /** Each `id` is the key of that field's draft, so it must be unique in the whole dashboard. */
  fields: { id: string; label: string; hint?: string }[];
  verb: string;
  primary?: boolean;
  send: (...texts: string[]) => Promise<boolean>;
  children?: ReactNode;
}

/** A form of text fields that are sent together. They are cleared only once the send succeeds. */
export function MessageForm({ fields, verb, primary, send, children }: MessageFormProps) {
  const { busy, run } = useSingleFlight();
  const prefix = useId();

  async function submit(form: HTMLFormElement) {
    const boxes = [...form.querySelectorAll("textarea")];
    const texts = boxes.map(({ value }) => value);
    if (!(await send(...texts))) return;
    for (const [index, box] of boxes.entries()) {
      if (box.value !== texts[index]) continue;
      drafts.delete(box.name);
      box.value = "";
    }
  }

  return (
    <form
      className="compose"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => submit(event.currentTarget));
      }}
    >
      {fields.map(({ id, label, hint }, index) => (
        <div key={id}>
          <label className="words" htmlFor={prefix + index}>
            {label}
          </label>
          <textarea
            id={prefix + index}
            name={id}
            rows={2}
            required
            placeholder={hint}
            defaultValue={drafts.get(id)}
            onChange={({ target }) => drafts.set(id, target.value)}
            onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
              if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
            }}
          />
        </div>
      ))}
      <div className="buttons">
        <button
          type="submit"
          className={primary ? "primary" : undefined}
          aria-busy={busy}
          title="Ctrl+Enter"
        >
          {verb}
        </button>
        {children}
      </div>
    </form>
  );
}
