// The inbox cards for deals: questions to answer, agreements to approve, and paused deals.
import type { DealView, Inbox, Question } from "@proctor/negotiation";
import { actAs } from "../data/actions.ts";
import { ActionButton, MessageForm } from "../parts/forms.tsx";
import { to } from "../routes.ts";
import type { AttentionItem } from "../run/stats.tsx";
import { TermsTable } from "./terms.tsx";

interface PrincipalInbox {
  name: string;
  inbox: Inbox;
}

/**
 * The questions and agreements that wait for a principal. A paused deal is not counted, since the
 * question that paused it already is.
 */
export function dealAttentionItems({ name, inbox }: PrincipalInbox): AttentionItem[] {
  return [
    ...inbox.questions.map(({ id, text }) => ({
      key: `${name} ${id}`,
      kind: "Question",
      text,
      href: to.inbox,
    })),
    ...inbox.approvals.map((deal) => ({
      key: `${name} ${deal.id}`,
      kind: "Deal",
      text: `${name} with ${deal.with}`,
      href: to.deals(name, deal.id),
    })),
  ];
}

/** A principal's cards, for a `SteadyList`. Each key is unique among those of all principals. */
export function dealCards({ name, inbox: { questions, approvals, paused } }: PrincipalInbox) {
  const batchOf = ({ intent, batch }: Inbox["questions"][number]) => `${intent} ${batch}`;
  return [
    ...[...new Set(questions.map(batchOf))].map((batch) => (
      <Questions
        key={`${name} ${batch}`}
        principal={name}
        questions={questions.filter((one) => batchOf(one) === batch)}
      />
    )),
    ...approvals.map((deal) => (
      <article
        key={`${name} ${deal.id} ${deal.termsHash}`}
        className="panel waiting"
        aria-label={`Deal: ${name} with ${deal.with}`}
      >
        <header>
          <h2>
            <em>Deal</em> <a href={to.deals(name, deal.id)}>Agreed with {deal.with}</a>
          </h2>
          <span className="quiet">as {name}</span>
        </header>
        <p className="words">{deal.theirIntent}</p>
        <TermsTable deal={deal} />
        <DealApprovalButtons principal={name} deal={deal} />
      </article>
    )),
    ...paused.map((deal) => (
      <article key={`${name} ${deal.id}`} className="panel">
        <header>
          <h2>
            <a href={to.deals(name, deal.id)}>Paused with {deal.with}</a>
          </h2>
          <span className="quiet">as {name}</span>
        </header>
        <p className="words">{deal.reason}</p>
      </article>
    )),
  ];
}

function Questions({
  principal,
  questions,
}: {
  principal: string;
  questions: (Question & { intent: string })[];
}) {
  return (
    <article className="panel waiting" aria-label={`Questions for ${principal}`}>
      <header>
        <h2>
          <em>{questions.length > 1 ? "Questions" : "Question"}</em>{" "}
          <a href={to.deals(principal)}>Your agent asks, about {questions[0]?.intent}</a>
        </h2>
        <span className="quiet">as {principal}</span>
      </header>
      <MessageForm
        fields={questions.map(({ id, text }) => ({
          id: `${principal} ${id}`,
          label: text,
          hint: "Your answer",
        }))}
        verb={questions.length > 1 ? "Answer all" : "Answer"}
        primary
        send={(...texts) =>
          actAs(principal, {
            act: "answer",
            answers: Object.fromEntries(questions.map(({ id }, index) => [id, texts[index] ?? ""])),
          })
        }
      />
    </article>
  );
}

/**
 * The Approve and Reject buttons. An approval sends the hash of the terms on the screen, so it
 * cannot apply to terms that the person has not seen.
 */
export function DealApprovalButtons({ principal, deal }: { principal: string; deal: DealView }) {
  const { id, state, termsHash: hash, approvedBy } = deal;
  if (state === "declined" || state === "done") return null;
  return (
    <div className="buttons">
      {state === "agreed" && hash && !approvedBy.includes(principal) && (
        <ActionButton primary act={() => actAs(principal, { act: "approve", deal: id, hash })}>
          Approve these terms
        </ActionButton>
      )}
      <ActionButton
        confirm={`End the deal with ${deal.with}?`}
        act={() => actAs(principal, { act: "reject", deal: id })}
      >
        Reject
      </ActionButton>
      {approvedBy.length > 0 && (
        <span className="quiet">Approved by {approvedBy.join(" and ")}</span>
      )}
    </div>
  );
}
