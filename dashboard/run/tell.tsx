// The form that corrects one step, or every step that has not landed.

import { useState } from "react";
import type { Note } from "../../src/rules/state.ts";
import { steer } from "../data/actions.ts";
import { MessageForm } from "../parts/forms.tsx";
import { numbered } from "../parts/layout.tsx";

interface TellFormProps {
  run: string;
  step?: string;
  /** The version of the step, or else of the run. */
  version: string;
  /** The step has landed, so it has no unfinished edits to keep. */
  isCompleted?: boolean;
}

export function TellForm({ run, step, version, isCompleted }: TellFormProps) {
  const [keep, setKeep] = useState(false);
  const hint = isCompleted ? "This reopens the step." : "No work begun without this will land.";
  const field = step
    ? { id: `${run} ${step}`, label: "Tell its agent", hint }
    : { id: run, label: "Tell every step that has not landed", hint };
  return (
    <MessageForm
      fields={[field]}
      verb={step ? "Tell" : "Tell all"}
      send={(text) => steer(run, { act: "tell", step, text, keep, version })}
    >
      {!isCompleted && (
        <label className="checkbox">
          <input
            type="checkbox"
            checked={keep}
            onChange={({ target }) => setKeep(target.checked)}
          />
          Keep the edits so far
        </label>
      )}
    </MessageForm>
  );
}

/** What the person has said so far: their `notes` to one step, and their `corrections` to all. */
export function Said({ notes = [], corrections }: { notes?: Note[]; corrections: string[] }) {
  const all = [...corrections.map((text) => ({ kind: "correction to all steps", text })), ...notes];
  return numbered(all).map(([place, { kind, text }]) => (
    <p key={place} className="words">
      <span className="quiet">Your {kind}:</span> {text}
    </p>
  ));
}
