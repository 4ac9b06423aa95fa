import type { Offer, Offers } from "@proctor/negotiation";
import type { ShownDeal } from "../../src/deals/side.ts";
import { count } from "../../src/text/clip.ts";
import { limitRows, termsByWeight } from "../../src/views/deals/comparison.ts";
import { Panel } from "../parts/layout.tsx";
import { to } from "../routes.ts";
import { DealPill, valueText } from "./terms.tsx";

interface ComparisonProps {
  principal: string;
  offers: Offers;
  deals: ShownDeal[];
}

function offererOf(principal: string, { by, state }: Offer): string {
  if (state !== "open" && state !== "paused") return "both sides";
  return by === principal ? "your agent" : by;
}

/** An intent's offers in a table, the best first, with the principal's limits below them. */
export function Comparison({ principal, offers, deals }: ComparisonProps) {
  const { intent, quantity, limits } = offers;
  if (offers.offers.length === 0) return null;
  const terms = termsByWeight(offers);
  const isScored = Object.keys(limits).length > 0;
  const byId = new Map(deals.map((deal) => [deal.id, deal]));
  const room = quantity === null ? "" : `; you can approve ${count(quantity, "deal")} in all`;
  return (
    <Panel
      title={`Offers for ${intent}`}
      aside={<span className="quiet">The best first{room}</span>}
    >
      <div className="comparison">
        <table>
          <thead>
            <tr>
              {["Rank", "With", "Offered by", "Score"].map((head) => (
                <th key={head} scope="col">
                  {head}
                </th>
              ))}
              {terms.map((term) => (
                <th key={term} scope="col">
                  {term}
                </th>
              ))}
              <th scope="col">State</th>
            </tr>
          </thead>
          <tbody>
            {offers.offers.map((offer) => {
              const deal = byId.get(offer.deal);
              const values = new Map(Object.entries(offer.terms));
              return (
                <tr key={offer.deal}>
                  <td>{offer.rank ?? "–"}</td>
                  <th scope="row">
                    <a href={to.deals(principal, offer.deal)}>{offer.with}</a>
                  </th>
                  <td>{offererOf(principal, offer)}</td>
                  <td>{isScored && offer.rank !== null ? offer.score.toFixed(2) : "–"}</td>
                  {terms.map((term) => (
                    <td key={term}>
                      {valueText(values.get(term) ?? "–")}{" "}
                      {offer.outside.includes(term) && <em>Outside your limit</em>}
                    </td>
                  ))}
                  <td>{deal && <DealPill deal={deal} />}</td>
                </tr>
              );
            })}
          </tbody>
          <tfoot>
            {limitRows(limits, terms, valueText).map(([title, cells]) => (
              <tr key={title}>
                <th scope="row" colSpan={4}>
                  {title}
                </th>
                {terms.map((term, column) => (
                  <td key={term}>{cells[column]}</td>
                ))}
                <td />
              </tr>
            ))}
          </tfoot>
        </table>
      </div>
    </Panel>
  );
}
