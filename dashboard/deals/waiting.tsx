// The cards for what needs a principal: questions, agreements, stuck deals and agents that fail.
import type { ReactNode } from "react";
import type { DealNeed } from "../../src/deals/side.ts";
import { failureText, RETRY_ADVICE } from "../../src/deals/standing.ts";
import { few } from "../../src/text/clip.ts";
import { dealName } from "../../src/views/deals/notices.ts";
import { Prose } from "../parts/layout.tsx";
import { to } from "../routes.ts";
import type { AttentionItem } from "../run/stats.tsx";
import { DealButtons } from "./buttons.tsx";
import { type Question, QuestionsForm, topicOf } from "./questions.tsx";
import { DealStanding, HostNote, TermsTable } from "./terms.tsx";

interface PrincipalNeeds {
  name: string;
  needs: DealNeed[];
}

/** What a need is called, what it is about, and the page that shows more. */
function headOf(name: string, need: DealNeed) {
  if (need.kind === "failure") {
    const about = few(need.deals.map(dealName), 3).join(", ") || need.intent;
    const label = `Failing agent for ${name}`;
    return { kind: "Failing agent", label, title: `It holds up ${about}`, href: to.deals(name) };
  }
  if (need.kind === "answer") {
    const { questions } = need;
    const { text, href } = topicOf(name, questions[0] as Question);
    return {
      kind: questions.length > 1 ? "Questions" : "Question",
      label: `Questions for ${name}, about ${text}`,
      title: `About ${text}`,
      href,
    };
  }
  const { deal } = need;
  const kind = need.kind === "stuck" ? "Stuck" : "Deal";
  return {
    kind,
    label: `${kind}: ${name} with ${deal.with}`,
    title: `${need.kind === "stuck" ? "Your" : "Agreed:"} ${dealName(deal)}`,
    href: to.deals(name, deal.id),
  };
}

export function dealAttentionItems({ name, needs }: PrincipalNeeds): AttentionItem[] {
  return needs.map((need) => {
    const { kind, title, href } = headOf(name, need);
    return { key: `${name} ${need.key}`, kind, text: `${title}, as ${name}`, href };
  });
}

/** A principal's cards, for a `SteadyList`. Each key is unique among those of all principals. */
export function dealCards({ name, needs }: PrincipalNeeds) {
  return needs.map((need) => {
    const { kind, label, title, href } = headOf(name, need);
    return (
      <article key={`${name} ${need.key}`} className="panel waiting" aria-label={label}>
        <header>
          <h2>
            <em>{kind}</em> <a href={href}>{title}</a>
          </h2>
          <span className="quiet">
            as {name} · {need.intent}
          </span>
        </header>
        {bodyOf(name, need)}
        {need.kind === "answer" && href !== location.hash && (
          <p className="quiet linking">
            You can also <a href={href}>set limits or withdraw</a>.
          </p>
        )}
      </article>
    );
  });
}

function bodyOf(principal: string, need: DealNeed): ReactNode {
  switch (need.kind) {
    case "answer":
      return <QuestionsForm principal={principal} asked={need} />;
    case "failure":
      return (
        <>
          <p className="words callout failed">{failureText(need.failure)}</p>
          <blockquote className="words said">{need.failure.cause}</blockquote>
          <Prose>{RETRY_ADVICE}</Prose>
        </>
      );
    case "approval":
      return (
        <>
          <blockquote className="words said">{need.deal.theirIntent}</blockquote>
          <TermsTable deal={need.deal} />
          <HostNote deal={need.deal} />
          <DealButtons principal={principal} deal={need.deal} />
        </>
      );
    case "stuck":
      return (
        <>
          <DealStanding deal={need.deal} />
          {need.said && <p className="words">Your agent says: {need.said}</p>}
          <DealButtons principal={principal} deal={need.deal} />
        </>
      );
  }
}
