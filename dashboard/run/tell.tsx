// The form that corrects one step, or every step that has not landed.
import { useState } from "react";
import { steer } from "../data/actions.ts";
import { MessageForm } from "../parts/forms.tsx";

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
        <label className="choice">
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
