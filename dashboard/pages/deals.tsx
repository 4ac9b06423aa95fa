// The list of principals, and each principal's page of intents and deals.
import type { Offers } from "@proctor/negotiation";
import type { Overview } from "../../src/actions/overview.ts";
import type { ShownDeal, ShownIntent } from "../../src/deals/side.ts";
import type { PrincipalReply } from "../../src/serve/routes/principals.ts";
import { marketLines } from "../../src/views/deals/market.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { Comparison } from "../deals/comparison.tsx";
import { Conversation } from "../deals/conversation.tsx";
import { LimitList, LimitsButton } from "../deals/limits.tsx";
import { DealPill, HostNote, offerText } from "../deals/terms.tsx";
import { dealCards } from "../deals/waiting.tsx";
import { Await, Empty, Heading, Panel, Prose } from "../parts/layout.tsx";
import { Pill } from "../parts/status.tsx";
import { SteadyList } from "../parts/steady-list.tsx";
import { to } from "../routes.ts";

export function DealsPage({ overview: { principals } }: { overview: Overview }) {
  if (principals.length === 0)
    return (
      <Empty title="No deals yet">
        Write down what you want and your limits, then <code>proctor deal add mandate.toml</code>.{" "}
        <code>proctor deal demo</code> shows how it goes.
      </Empty>
    );
  if (principals.length === 1 && principals[0]) return <PrincipalPage name={principals[0].name} />;
  return (
    <div className="stack narrow">
      <Heading title="Deals" about="Choose whose side to see. Each sees only their own limits." />
      <ul className="panel list plain">
        {principals.map((principal) => {
          const { length } = principal.needs;
          return (
            <li key={principal.name}>
              <a href={to.deals(principal.name)}>
                <b>{principal.name}</b>
                {length > 0 && <Pill variant="input-required">{`${length} waiting`}</Pill>}
              </a>
            </li>
          );
        })}
      </ul>
    </div>
  );
}

export function PrincipalPage({ name }: { name: string }) {
  const loaded = useData<PrincipalReply>(api.principal(name));
  return (
    <Await loaded={loaded}>
      {({ intents, deals, needs, offers }) => (
        <>
          <Heading breadcrumbs={[["Deals", to.deals()]]} title={name} />
          {intents.length === 0 && (
            <Empty title="No intent">
              Add a mandate for {name} with <code>proctor deal add</code>.
            </Empty>
          )}
          {intents.map((intent) => (
            <Intent
              key={intent.id}
              principal={name}
              intent={intent}
              deals={deals.filter((deal) => deal.intent === intent.name)}
              offers={offers.find((one) => one.intent === intent.name)}
              needs={needs.filter((need) => need.intent === intent.name && !("deal" in need))}
            />
          ))}
        </>
      )}
    </Await>
  );
}

interface IntentProps {
  principal: string;
  intent: ShownIntent;
  deals: ShownDeal[];
  offers: Offers | undefined;
  needs: PrincipalReply["needs"];
}

function Intent({ principal, intent, deals, offers, needs }: IntentProps) {
  const { name, version, state, revoked, policy } = intent;
  const about = state === "closed" ? null : { intent: name, version };
  return (
    <div className="split from-top">
      <div className="stack">
        <SteadyList>{dealCards({ name: principal, needs })}</SteadyList>
        {offers && <Comparison principal={principal} offers={offers} deals={deals} />}
        <Panel
          title={intent.text}
          aside={
            <span className="quiet">
              {name} · {revoked ? "revoked" : state}
            </span>
          }
        >
          {marketLines(intent).map((line) => (
            <Prose key={line}>{line}</Prose>
          ))}
          {deals.length === 0 && (
            <p className="quiet">
              No counterpart yet. <code>proctor deal run</code> looks for some in{" "}
              {intent.networks.join(", ")}.
            </p>
          )}
          <ul className="list plain">
            {deals.map((deal) => (
              <DealRow key={deal.id} principal={principal} deal={deal} />
            ))}
          </ul>
        </Panel>
      </div>
      <div className="stack">
        {policy === "mandate" && (
          <Panel title="Your limits" aside={<span className="quiet">private to {principal}</span>}>
            <LimitList lines={intent.limitLines} />
            {about && (
              <div className="buttons">
                <LimitsButton
                  principal={principal}
                  title={`Your limits for ${name}`}
                  about={about}
                  limits={intent.standing?.limits ?? {}}
                  terms={[]}
                />
              </div>
            )}
          </Panel>
        )}
        <Conversation principal={principal} dialogue={intent.dialogue} about={about} />
      </div>
    </div>
  );
}

function DealRow({ principal, deal }: { principal: string; deal: ShownDeal }) {
  return (
    <li>
      <a href={to.deals(principal, deal.id)}>
        <div>
          <b>With {deal.with}</b> <span className="quiet">deal {deal.id}</span>
          <Prose>{deal.standing.says}</Prose>
          <p className="quiet">{offerText(principal, deal) || deal.standing.reason}</p>
          <HostNote deal={deal} />
        </div>
        <DealPill deal={deal} />
      </a>
    </li>
  );
}
