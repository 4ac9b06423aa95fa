// Shows a deal's state, terms and limits.
import type { DealState, DealView, Limit, Limits, Terms, Value } from "@proctor/negotiation";
import { grouped } from "../../src/text/clip.ts";
import { withControlsVisible } from "../data/sanitize.ts";
import { Pill, type Variant } from "../parts/status.tsx";

const DEAL_VARIANTS: Record<DealState, Variant> = {
  open: "working",
  paused: "skipped",
  declined: "canceled",
  agreed: "input-required",
  approved: "approved",
  done: "passed",
};

export const DealPill = ({ state }: { state: DealState }) => (
  <Pill variant={DEAL_VARIANTS[state]}>{state}</Pill>
);

export const valueText = (value: Value) =>
  typeof value === "number" ? grouped(value) : withControlsVisible(String(value));

export const termsText = (terms: Terms | null) =>
  Object.entries(terms ?? {})
    .map(([name, value]) => `${name} ${valueText(value)}`)
    .join(" · ");

/**
 * Looks up a term's limit. Inherited properties are skipped, as a term may be named `constructor`.
 */
export const limitOn = (limits: Limits | undefined, term: string) =>
  limits && Object.hasOwn(limits, term) ? limits[term] : undefined;

export function limitText({ min, max, oneOf, ideal }: Limit): string {
  return [
    min !== undefined && `at least ${valueText(min)}`,
    max !== undefined && `at most ${valueText(max)}`,
    oneOf?.map(valueText).join(" or "),
    ideal !== undefined && `ideally ${valueText(ideal)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function TermsTable({ deal: { terms, unnamedTerms } }: { deal: DealView }) {
  const entries = Object.entries(terms ?? {});
  if (entries.length === 0) return <p className="quiet">There are no terms.</p>;
  return (
    <table className="terms">
      <tbody>
        {entries.map(([name, value]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td className="words">
              <b>{valueText(value)}</b>{" "}
              {unnamedTerms.includes(name) && <em>You set no limit on this</em>}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
