// Shows where a deal stands, and its terms.
import type { DealState, DealView, Limits, Terms, Value } from "@proctor/negotiation";
import type { ShownDeal } from "../../src/deals/side.ts";
import { grouped } from "../../src/text/clip.ts";
import { hostLines } from "../../src/views/deals/market.ts";
import { withControlsVisible } from "../data/sanitize.ts";
import { Prose } from "../parts/layout.tsx";
import { Pill, type Variant } from "../parts/status.tsx";

const STATE_VARIANTS: Record<DealState, Variant> = {
  open: "working",
  paused: "skipped",
  declined: "canceled",
  agreed: "submitted",
  approved: "approved",
  done: "passed",
};

function variantOf({ state, standing: { need } }: ShownDeal): Variant {
  if (need === null) return STATE_VARIANTS[state];
  return need === "stuck" || need === "failure" ? "failed" : "input-required";
}

export const DealPill = ({ deal }: { deal: ShownDeal }) => (
  <Pill variant={variantOf(deal)}>{deal.standing.word}</Pill>
);

export function DealStanding({ deal }: { deal: ShownDeal }) {
  const { says, reason } = deal.standing;
  return (
    <>
      <Prose callout={variantOf(deal)}>{says}</Prose>
      {reason && <blockquote className="words said">{reason}</blockquote>}
      <HostNote deal={deal} />
    </>
  );
}

export function HostNote({ deal }: { deal: DealView }) {
  const lines = hostLines(deal, { staysOpen: true });
  return lines.length > 0 && <p className="quiet">{lines.join(" ")}</p>;
}

export const valueText = (value: Value) =>
  typeof value === "number" ? grouped(value) : withControlsVisible(String(value));

export const termsText = (terms: Terms | null) =>
  Object.entries(terms ?? {})
    .map(([name, value]) => `${name} ${valueText(value)}`)
    .join(" · ");

/** A deal's terms in one line. Until they are agreed, it says whose offer they are. */
export function offerText(principal: string, { terms, termsHash, turns }: DealView): string {
  if (!terms || termsHash) return termsText(terms);
  const { by } = turns.findLast((turn) => turn.terms) ?? {};
  return `${by === principal ? "Your agent" : by} last offered ${termsText(terms)}`;
}

/**
 * Looks up a term's limit. Inherited properties are skipped, as a term may be named `constructor`.
 */
export const limitOn = (limits: Limits | undefined, term: string) =>
  limits && Object.hasOwn(limits, term) ? limits[term] : undefined;

export function TermsTable({ deal }: { deal: ShownDeal }) {
  const { terms, unnamedTerms, outsideLimits, warnings } = deal;
  const entries = Object.entries(terms ?? {});
  return (
    <>
      {entries.length === 0 ? (
        <p className="quiet">There are no terms.</p>
      ) : (
        <table className="terms">
          <tbody>
            {entries.map(([name, value]) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td className="words">
                  <b>{valueText(value)}</b>{" "}
                  {outsideLimits.includes(name) && <em>Outside your limit</em>}{" "}
                  {unnamedTerms.includes(name) && <em>You set no limit on this</em>}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {warnings.map((warning) => (
        <p key={warning} className="words callout input-required">
          {warning}
        </p>
      ))}
    </>
  );
}
