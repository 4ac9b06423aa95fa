// The review of a run, on one screen: what waits, the whole change, and the ways to finish. This
// file and the diff library are loaded only when the screen is opened.
import { Fragment, useEffect, useMemo, useState } from "react";
import type { RunChange } from "../../src/queries/change.ts";
import type { RunDetail } from "../../src/queries/run.ts";
import { landedText } from "../../src/rules/proof-summary.ts";
import { placeOf } from "../../src/rules/wording.ts";
import { count, grouped } from "../../src/text/clip.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { useKept } from "../data/use-kept.ts";
import { Await, Heading, numbered, Panel, Prose, SegmentedControl } from "../parts/layout.tsx";
import { RunPill } from "../parts/status.tsx";
import { SteadyList } from "../parts/steady-list.tsx";
import { to } from "../routes.ts";
import { BranchReview } from "../run/branch-review.tsx";
import { needCards } from "../run/needs.tsx";
import { commentKey, Draft, isOn, useComments } from "./draft.ts";
import { FileView, LineCounts } from "./file.tsx";
import { Finish } from "./finish.tsx";
import { KEYS, onKeyDown } from "./keys.ts";
import { Comment } from "./notes.tsx";
import { Outline } from "./outline.tsx";
import { PullRequest } from "./pull.tsx";
import { type Arrangement, filesIn, type Section, sectionsOf } from "./sections.ts";
import { StepHeading } from "./step.tsx";
import { useChange } from "./use-change.ts";

const FILES_AT_ONCE = 300;

export default function ReviewPage({ id }: { id: string }) {
  const loaded = useData<RunDetail>(api.run(id, "detail"));
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return (
    <>
      <link rel="stylesheet" href="assets/review.css" precedence="review" />
      <Await loaded={loaded}>{(run) => <Review run={run} />}</Await>
    </>
  );
}

function Review({ run }: { run: RunDetail }) {
  const { catchUp, ...loaded } = useChange(run);
  const change = loaded.data;
  const [arrangement, arrange] = useKept<Arrangement>("review arrangement", "step");
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const sections = useMemo(
    () => (change ? sectionsOf(change, arrangement, limit) : []),
    [change, arrangement, limit],
  );
  const filesLeft = change ? filesIn(change, arrangement) - limit : 0;
  // The run's reason and the button that resumes it are on this page already.
  const stuck = run.needs.stuck.filter(({ kind }) => kind !== "stopped");
  const about = (
    <>
      <code>{run.branch}</code> · {landedText(run.proofs, run.total)}
      {change && (
        <>
          {" "}
          · {count(change.files.length, "file")} <LineCounts files={change.files} />
        </>
      )}
    </>
  );
  return (
    <>
      <Heading
        breadcrumbs={[[placeOf(run), to.run(run.run)]]}
        title="Review"
        status={<RunPill run={run} />}
        about={about}
      />
      <div className="review">
        <div className="review-side">
          <Panel
            title="Changes"
            aside={
              <SegmentedControl<Arrangement>
                label="Arrange"
                value={arrangement}
                onChange={arrange}
                options={[
                  ["step", "By step"],
                  ["file", "By file"],
                ]}
              />
            }
          >
            {catchUp && (
              <button type="button" className="catch-up" onClick={catchUp}>
                The branch has moved. Show its new change
              </button>
            )}
            <Outline draft={Draft.of(run.run)} sections={sections} />
            <p className="quiet shortcuts">
              {KEYS.map(([keys, does]) => (
                <span key={keys}>
                  <kbd>{keys}</kbd> {does}
                </span>
              ))}
            </p>
          </Panel>
          <Finish run={run} tip={change?.tip} />
        </div>
        <div className="review-body stack">
          {run.reason && run.reasonStep === null && (
            <Prose callout={run.state === "failed" ? "failed" : "pending"}>{run.reason}</Prose>
          )}
          {numbered(run.warnings).map(([place, warning]) => (
            <Prose key={place} callout="input-required">
              {warning}
            </Prose>
          ))}
          <PullRequest run={run} />
          <SteadyList>{needCards({ ...run.needs, stuck })}</SteadyList>
          <BranchReview run={run} />
          <Await loaded={loaded}>
            {(shown) => <Diffs run={run} change={shown} sections={sections} />}
          </Await>
          {filesLeft > 0 && (
            <button type="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
              Show more files ({grouped(filesLeft)} left)
            </button>
          )}
        </div>
      </div>
    </>
  );
}

function Diffs({
  run,
  change,
  sections,
}: {
  run: RunDetail;
  change: RunChange;
  sections: Section[];
}) {
  const draft = Draft.of(run.run);
  const shown = sections.flatMap(({ files }) => files);
  const elsewhere = useComments(draft, (comment) => !shown.some(({ file }) => isOn(file, comment)));
  const statuses = new Map(run.steps.map((step) => [step.id, step]));
  const isByStep = sections.every(({ landing }) => landing);
  return (
    <>
      {elsewhere.length > 0 && (
        <Panel title="Your comments on versions that are not shown here">
          {elsewhere.map((comment) => (
            <Comment key={commentKey(comment)} draft={draft} comment={comment} isApart />
          ))}
        </Panel>
      )}
      {isByStep && change.otherCommits > 0 && (
        <Prose callout="input-required">
          {`The branch also has ${count(change.otherCommits, "commit")} that no step made. Only "By file" shows those changes.`}
        </Prose>
      )}
      {change.files.length === 0 && <p className="quiet">The branch holds no change so far.</p>}
      {sections.map(({ id, landing, commit, files }) => (
        <Fragment key={id}>
          {landing && (
            <StepHeading
              id={id}
              run={run.run}
              landing={landing}
              status={statuses.get(landing.step)}
            />
          )}
          {files.map((entry) => (
            <FileView
              key={`${entry.id} ${entry.file.before?.id} ${entry.file.after?.id}`}
              run={run.run}
              commit={commit}
              {...entry}
            />
          ))}
        </Fragment>
      ))}
    </>
  );
}
