// The page of one deal: where it stands, its offers and transcript, and the principal's own side.
import type { DealReply } from "../../src/serve/routes/principals.ts";
import { VERBS } from "../../src/views/deals/format.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { DealButtons } from "../deals/buttons.tsx";
import { Conversation } from "../deals/conversation.tsx";
import { LimitList } from "../deals/limits.tsx";
import { Offers } from "../deals/offers.tsx";
import { DealPill, DealStanding, TermsTable, termsText } from "../deals/terms.tsx";
import { dealCards } from "../deals/waiting.tsx";
import { formatDateTime } from "../parts/format.tsx";
import { Await, Heading, numbered, Panel } from "../parts/layout.tsx";
import { SteadyList } from "../parts/steady-list.tsx";
import { to } from "../routes.ts";

export function DealPage({ principal, id }: { principal: string; id: string }) {
  const loaded = useData<DealReply>(api.principal(principal, "deals", id));
  return <Await loaded={loaded}>{(deal) => <Deal principal={principal} deal={deal} />}</Await>;
}

function Deal({ principal, deal }: { principal: string; deal: DealReply }) {
  const { id, version, brief, termsHash, turns } = deal;
  // An approval or a stuck deal needs no card here, since the page itself has its buttons.
  const needs = deal.needs.filter((need) => !("deal" in need));
  const nameOf = (by?: string) => (by === principal ? "your agent" : by);
  const offerer = nameOf(turns.findLast(({ terms }) => terms)?.by);
  return (
    <>
      <Heading
        breadcrumbs={[
          ["Deals", to.deals()],
          [principal, to.deals(principal)],
        ]}
        title={`With ${deal.with}`}
        status={<DealPill deal={deal} />}
        about={`Deal ${id}, for ${deal.intent}. ${deal.with} says: ${deal.theirIntent}`}
      />
      <div className="split from-top">
        <div className="stack">
          <SteadyList>{dealCards({ name: principal, needs })}</SteadyList>
          <Offers principal={principal} deal={deal} />
          <Panel title="Transcript">
            {turns.length === 0 && (
              <p className="quiet">
                Nobody has spoken yet. <code>proctor deal run</code> sets the agents to work.
              </p>
            )}
            <ol className="talk">
              {numbered(turns).map(([turn, { by, action, terms, message, at }]) => (
                <li key={turn} className={by === principal ? "mine" : "theirs"}>
                  <p className="quiet" title={formatDateTime(at)}>
                    <b>{nameOf(by)}</b> {VERBS[action]} · turn {turn}
                  </p>
                  {terms && <code>{termsText(terms)}</code>}
                  <p className="words">{message}</p>
                </li>
              ))}
            </ol>
          </Panel>
        </div>
        <div className="stack leading">
          <Panel title="Where it stands">
            <DealStanding deal={deal} />
            {(termsHash || deal.terms) && (
              <>
                <h3>
                  {termsHash ? "Agreed terms" : `Latest offer, by ${offerer}`}{" "}
                  <code className="quiet">{termsHash?.slice(0, 12)}</code>
                </h3>
                <TermsTable deal={deal} />
              </>
            )}
            <DealButtons principal={principal} deal={deal} />
          </Panel>
          <Panel title="Your brief" aside={<span className="quiet">private to {principal}</span>}>
            {brief?.text && <p className="words">{brief.text}</p>}
            {brief ? (
              <LimitList lines={deal.limitLines} />
            ) : (
              <p className="quiet">There is no brief for this deal on this machine.</p>
            )}
          </Panel>
          <Conversation
            principal={principal}
            dialogue={deal.dialogue}
            about={deal.next === null ? null : { deal: id, version }}
          />
        </div>
      </div>
    </>
  );
}
