// The end of a review: sending its comments, resuming the run, and merging.
import type { RunDetail } from "../../src/queries/run.ts";
import { REPLACED } from "../../src/rules/wording.ts";
import { count } from "../../src/text/clip.ts";
import { post } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useSignal } from "../data/signal.ts";
import { ActionButton } from "../parts/forms.tsx";
import { Panel, Prose } from "../parts/layout.tsx";
import { Legend, Progress, tallyOf } from "../parts/status.tsx";
import { Draft, written } from "./draft.ts";
import { Merge } from "./merge.tsx";
import { commandText, ResumeButton, ResumeTerms } from "./resume.tsx";

/** `tip` is the commit whose change is on the screen, once it has loaded. */
export function Finish({ run, tip }: { run: RunDetail; tip: string | undefined }) {
  const draft = Draft.of(run.run);
  const contents = useSignal(draft.contents);
  const { id, summary } = contents;
  const comments = written(contents);
  const unsent = comments.length + (summary.trim() ? 1 : 0);
  const isRunning = run.state === "running";

  async function send() {
    const body = { id, summary, comments, version: run.version };
    const isSent = await post(api.run(run.run, "comments"), body);
    if (isSent) draft.forget(contents);
    return isSent;
  }

  if (run.replaced) return <Prose callout="pending">{REPLACED}</Prose>;
  return (
    <Panel title="Finish">
      <textarea
        rows={2}
        aria-label="Your comment on the whole change"
        placeholder="Comment on the whole change"
        value={summary}
        onChange={({ target }) => draft.summarise(target.value)}
      />
      <div className="buttons">
        {unsent > 0 ? (
          <ActionButton
            primary
            isHarmless
            confirm={
              isRunning
                ? undefined
                : `The comments become one new step, and the whole run is resumed.\n\n${commandText(run)}`
            }
            fields={<ResumeTerms run={run.run} />}
            act={send}
          >
            {`Send ${count(unsent, "comment")}`}
          </ActionButton>
        ) : (
          <span className="quiet">Click a line's number to comment on it.</span>
        )}
        {!isRunning && run.state !== "completed" && <ResumeButton {...run} />}
      </div>
      {run.state !== "completed" && (
        <>
          <Progress tally={tallyOf(run)} />
          <Legend tally={tallyOf(run)} />
          <p className="quiet">The run can be merged once it has completed.</p>
        </>
      )}
      {tip && <Merge run={run} tip={tip} unsent={unsent} />}
    </Panel>
  );
}
