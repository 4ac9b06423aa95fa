// The page of one deal: its offers, transcript, terms and the principal's private brief.
import type { DealView } from "@proctor/negotiation";
import { actAs } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { Offers } from "../deals/offers.tsx";
import { DealPill, limitText, TermsTable, termsText } from "../deals/terms.tsx";
import { DealApprovalButtons } from "../deals/waiting.tsx";
import { formatDateTime } from "../parts/format.tsx";
import { MessageForm } from "../parts/forms.tsx";
import { Await, DescriptionList, Heading, numbered, Panel } from "../parts/layout.tsx";
import { to } from "../routes.ts";

export function DealPage({ principal, id }: { principal: string; id: string }) {
  const loaded = useData<DealView>(api.principal(principal, "deals", id));
  return <Await loaded={loaded}>{(deal) => <Deal principal={principal} deal={deal} />}</Await>;
}

function Deal({ principal, deal }: { principal: string; deal: DealView }) {
  const { brief } = deal;
  return (
    <>
      <Heading
        breadcrumbs={[
          ["Deals", to.deals()],
          [principal, to.deals(principal)],
        ]}
        title={`With ${deal.with}`}
        status={<DealPill state={deal.state} />}
        about={deal.theirIntent}
      />
      {deal.reason && <p className="callout words pending">{deal.reason}</p>}
      <div className="split from-top">
        <div className="stack">
          <Offers principal={principal} deal={deal} />
          <Panel
            title="Transcript"
            aside={deal.next && <span className="quiet">Next to speak: {deal.next}</span>}
          >
            {deal.turns.length === 0 && (
              <p className="quiet">
                Nobody has spoken yet. <code>proctor deal run</code> sets the agents to work.
              </p>
            )}
            <ol className="talk">
              {numbered(deal.turns).map(([turn, { by, action, terms, message, at }]) => (
                <li key={turn} className={by === principal ? "mine" : "theirs"}>
                  <p className="quiet" title={formatDateTime(at)}>
                    <b>{by}</b> · {action} · turn {turn}
                  </p>
                  {terms && <code>{termsText(terms)}</code>}
                  <p className="words">{message}</p>
                </li>
              ))}
            </ol>
          </Panel>
        </div>
        <div className="stack leading">
          <Panel
            title={deal.termsHash ? "Agreed terms" : "Latest offer"}
            aside={<code className="quiet">{deal.termsHash?.slice(0, 12)}</code>}
          >
            <TermsTable deal={deal} />
            <DealApprovalButtons principal={principal} deal={deal} />
          </Panel>
          <Panel title="Your brief" aside={<span className="quiet">private to {principal}</span>}>
            {brief ? (
              <p className="words">{brief.text}</p>
            ) : (
              <p className="quiet">There is no brief for this deal on this machine.</p>
            )}
            <DescriptionList
              of={Object.entries(brief?.limits ?? {}).map(([term, limit]) => [
                term,
                limitText(limit),
              ])}
            />
            <MessageForm
              fields={[
                { id: `${principal} ${deal.id}`, label: "Tell your agent, about this deal" },
              ]}
              verb="Tell"
              send={(text) => actAs(principal, { act: "tell", deal: deal.id, text })}
            />
          </Panel>
        </div>
      </div>
    </>
  );
}
