import type { ShownDeal } from "../../src/deals/side.ts";
import { isOver, PLAIN_ACTS } from "../../src/deals/standing.ts";
import { actAs } from "../data/actions.ts";
import { ActionButton } from "../parts/forms.tsx";
import { LimitsButton } from "./limits.tsx";

/** What a principal can do to a deal as it stands. Each act names the version on the screen. */
export function DealButtons({ principal, deal }: { principal: string; deal: ShownDeal }) {
  const { termsHash: hash, approvedBy, standing } = deal;
  const { next, need } = standing;
  const about = { deal: deal.id, version: deal.version };
  if (isOver(deal)) return null;
  return (
    <div className="buttons">
      {next === "approve" && hash && (
        <ActionButton primary act={() => actAs(principal, { act: "approve", hash, ...about })}>
          Approve these terms
        </ActionButton>
      )}
      {next !== null && next !== "approve" && next !== "limits" && (
        <ActionButton
          primary={need !== null}
          confirm={next === "done" ? `Has the deal with ${deal.with} been carried out?` : undefined}
          isHarmless
          act={() => actAs(principal, { act: next, ...about })}
        >
          {PLAIN_ACTS[next]}
        </ActionButton>
      )}
      {deal.next !== null && deal.policy === "mandate" && (
        <LimitsButton
          principal={principal}
          title={`Your limits in the deal with ${deal.with}`}
          about={about}
          limits={deal.limits}
          terms={deal.unnamedTerms}
        />
      )}
      <ActionButton
        confirm={`End the deal with ${deal.with}?`}
        act={() => actAs(principal, { act: "reject", ...about })}
      >
        {next === "approve" ? "Reject" : "Withdraw"}
      </ActionButton>
      {approvedBy.length > 0 && (
        <span className="quiet">Approved by {approvedBy.join(" and ")}</span>
      )}
    </div>
  );
}
