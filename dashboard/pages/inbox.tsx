// The inbox page: everything that waits for a person, across all runs and deals.
import { useState } from "react";
import type { Overview } from "../../src/actions/overview.ts";
import { dealAttentionItems, dealCards } from "../deals/waiting.tsx";
import { Empty, Heading } from "../parts/layout.tsx";
import { SteadyList } from "../parts/steady-list.tsx";
import { needCards } from "../run/needs.tsx";

/** Cards are shown a page at a time, because each test edit's card fetches a diff. */
const PAGE_SIZE = 25;

export const inboxSize = ({ waiting, stuck, principals }: Overview) =>
  waiting.length + stuck.length + principals.flatMap(dealAttentionItems).length;

export function InboxPage({ overview }: { overview: Overview }) {
  const [shown, setShown] = useState(PAGE_SIZE);
  const cards = needCards(overview);
  return (
    <div className="stack narrow">
      <Heading title="Inbox" />
      <SteadyList>
        {cards.slice(0, shown)}
        {cards.length > shown && (
          <button key="more" type="button" onClick={() => setShown(shown + PAGE_SIZE)}>
            Show more ({cards.length - shown})
          </button>
        )}
        {overview.principals.flatMap(dealCards)}
      </SteadyList>
      {inboxSize(overview) === 0 && (
        <Empty title="Nothing waits for you">
          Agents' questions, steps to approve, edits to tests, failures and agreed deals come here.
        </Empty>
      )}
    </div>
  );
}
