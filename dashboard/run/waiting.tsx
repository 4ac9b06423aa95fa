// The inbox cards for runs: an agent's question, a step to approve, or a step to review.
import { useState } from "react";
import type { Waiting } from "../../src/queries/inbox.ts";
import { steer } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { Diff } from "../parts/excerpts.tsx";
import { ActionButton, MessageForm } from "../parts/forms.tsx";
import { Prose } from "../parts/layout.tsx";
import { kindOf, NeedCard } from "./need-card.tsx";

export const keyOf = (item: Waiting) =>
  `${item.run} ${item.step} ${item.kind === "question" ? item.question : item.key}`;

export function WaitingCard({ item }: { item: Waiting }) {
  const { run, step, version } = item;
  return (
    <NeedCard label={kindOf(item)} item={item}>
      {item.kind === "question" ? (
        <MessageForm
          fields={[{ id: keyOf(item), label: item.text, hint: "Your answer" }]}
          verb="Answer"
          primary
          send={(text) =>
            steer(run, { act: "answer", step, question: item.question, text, version })
          }
        />
      ) : (
        <Approval item={item} />
      )}
    </NeedCard>
  );
}

function Approval({ item }: { item: Exclude<Waiting, { kind: "question" }> }) {
  const { run, step, key, version } = item;
  const [isFull, setFull] = useState(false);
  const [isRejecting, setRejecting] = useState(false);
  return (
    <>
      <Prose>{item.text}</Prose>
      {item.kind !== "approval" && (
        <Diff url={api.run(run, "test-edit", { key, diff: isFull ? "full" : "short" })} />
      )}
      <div className="buttons">
        <ActionButton primary act={() => steer(run, { act: "approve", key })}>
          Approve
        </ActionButton>
        <button
          type="button"
          aria-expanded={isRejecting}
          onClick={() => setRejecting(!isRejecting)}
        >
          Reject…
        </button>
        {item.kind !== "approval" && (
          <button type="button" onClick={() => setFull(!isFull)}>
            {isFull ? "Show less" : "Show the whole commit"}
          </button>
        )}
        <span className="quiet">
          {item.kind === "approval"
            ? "It starts once you approve."
            : item.landed
              ? "It is on the run's branch. Rejecting reopens the step."
              : "It lands only if you approve."}
        </span>
      </div>
      {isRejecting && (
        <MessageForm
          fields={[{ id: keyOf(item), label: "Why?" }]}
          verb="Reject"
          send={(text) => steer(run, { act: "reject", step, text, version })}
        />
      )}
    </>
  );
}
