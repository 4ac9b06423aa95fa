// The list of principals, and each principal's page of intents and deals.
import type { DealView, IntentView } from "@proctor/negotiation";
import type { Overview } from "../../src/actions/overview.ts";
import { count } from "../../src/text/clip.ts";
import { actAs } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { DealPill, termsText } from "../deals/terms.tsx";
import { dealAttentionItems } from "../deals/waiting.tsx";
import { formatDateTime } from "../parts/format.tsx";
import { MessageForm } from "../parts/forms.tsx";
import { Await, Empty, Heading, Panel } from "../parts/layout.tsx";
import { Pill } from "../parts/status.tsx";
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
          const { length } = dealAttentionItems(principal);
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
  const loaded = useData<{ intents: IntentView[]; deals: DealView[] }>(api.principal(name));
  return (
    <Await loaded={loaded}>
      {({ intents, deals }) => (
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
            />
          ))}
        </>
      )}
    </Await>
  );
}

function Intent({
  principal,
  intent,
  deals,
}: {
  principal: string;
  intent: IntentView;
  deals: DealView[];
}) {
  const open = intent.questions.filter(({ state }) => state === "open").length;
  return (
    <div className="split from-top">
      <Panel
        title={intent.text}
        aside={
          <span className="quiet">
            {intent.name} · {intent.revoked ? "revoked" : intent.state}
          </span>
        }
      >
        {deals.length === 0 && (
          <p className="quiet">
            No counterpart yet. <code>proctor deal run</code> looks for some in{" "}
            {intent.networks.join(", ")}.
          </p>
        )}
        <ul className="list plain">
          {deals.map((deal) => (
            <li key={deal.id}>
              <a href={to.deals(principal, deal.id)}>
                <div>
                  <b>With {deal.with}</b>
                  <p className="quiet">
                    {[termsText(deal.terms), deal.reason, count(deal.turns.length, "turn")]
                      .filter(Boolean)
                      .join(" · ")}
                  </p>
                </div>
                <DealPill state={deal.state} />
              </a>
            </li>
          ))}
        </ul>
      </Panel>
      <Panel
        title="You and your agent"
        aside={open > 0 && <a href={to.inbox}>{count(open, "open question")}</a>}
      >
        <ol className="talk">
          {intent.conversation.map(({ seq, author, kind, text, at }) => (
            <li key={seq} className={author === "principal" ? "mine" : "theirs"}>
              <p className="quiet">
                <b>{author === "principal" ? "You" : "Your agent"}</b> · {kind} ·{" "}
                {formatDateTime(at)}
              </p>
              <p className="words">{text}</p>
            </li>
          ))}
        </ol>
        <MessageForm
          fields={[{ id: intent.id, label: "Tell your agent" }]}
          verb="Tell"
          send={(text) => actAs(principal, { act: "tell", intent: intent.name, text })}
        />
      </Panel>
    </div>
  );
}
