// What runs need from a person, as links and as cards.
import type { ReactNode } from "react";
import type { Needs, Stuck } from "../../src/queries/needs.ts";
import { placeOf } from "../../src/rules/wording.ts";
import { Prose } from "../parts/layout.tsx";
import { ResumeButton } from "../review/resume.tsx";
import { to } from "../routes.ts";
import { CancelRun, StepButtons } from "./acts.tsx";
import { kindOf, NeedCard } from "./need-card.tsx";
import type { AttentionItem } from "./stats.tsx";
import { keyOf, WaitingCard } from "./waiting.tsx";

const stuckKey = ({ run, step, version }: Stuck) => `${run} ${step} ${version}`;

export function attentionItems({ waiting, stuck }: Needs): AttentionItem[] {
  return [
    ...waiting.map((item) => ({
      key: keyOf(item),
      place: placeOf(item),
      kind: kindOf(item),
      text: item.kind === "question" ? item.text : item.title,
      href: to.step(item.run, item.step),
    })),
    ...stuck.map((item) => ({
      key: stuckKey(item),
      place: placeOf(item),
      kind: kindOf(item),
      text: item.step === null ? item.text : item.title,
      href: item.step === null ? to.run(item.run) : to.step(item.run, item.step),
    })),
  ];
}

/** The cards for a `SteadyList`. */
export function needCards({ waiting, stuck, redoing }: Needs): ReactNode[] {
  return [
    ...waiting.map((item) => <WaitingCard key={keyOf(item)} item={item} />),
    ...stuck.map((item) => <StuckCard key={stuckKey(item)} item={item} />),
    ...redoing.map((item) => (
      <NeedCard key={`${item.run} ${item.step} redo`} label="Being redone" item={item} isSettled>
        <Prose>{item.text}</Prose>
      </NeedCard>
    )),
  ];
}

function StuckCard({ item }: { item: Stuck }) {
  const { run, version } = item;
  return (
    <NeedCard label={kindOf(item)} item={item}>
      <Prose>{item.text}</Prose>
      <div className="buttons">
        {item.kind === "stopped" && item.command && <ResumeButton {...item} />}
        {item.kind !== "stopped" ? (
          <StepButtons
            run={run}
            step={{ id: item.step, state: item.state, version, acts: ["retry", "skip"] }}
          />
        ) : (
          !item.damaged && <CancelRun run={run} version={version} />
        )}
        {item.kind === "failure" && (
          <a className="button" href={to.step(run, item.step)}>
            Read and correct
          </a>
        )}
        <div className="quiet">
          <Prose>{item.advice}</Prose>
        </div>
      </div>
    </NeedCard>
  );
}
