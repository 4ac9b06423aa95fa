// The HTML report's account of the work.

import type { ReactNode } from "react";
import type { Account } from "../../../queries/account.ts";
import { proofRemarks, proofText } from "../../../rules/proof-summary.ts";
import { few } from "../../../text/clip.ts";
import { footprintText, pathsByStatus } from "../../footprint.ts";
import { AGENT_SAYS, capitalised, DECISIONS, excerpt } from "../wording.ts";
import { anchorOf, each, Prose } from "./steps.tsx";

const FILES_SHOWN = 20;
const DELETED_FILES_SHOWN = 200;

export function AccountOfWork({ account }: { account: Account }) {
  const { total, changes, decisions, unsettled } = account;
  return (
    <>
      <Section title="What changed" note={total?.length ? footprintText(total) : ""} of={changes}>
        {({ step, title, claims, footprint }) => (
          <>
            <Heading step={step} title={title} note={footprintText(footprint)} />
            {each(claims, (claim) => (
              <Claim lead={AGENT_SAYS} text={claim} />
            ))}
            {each(pathsByStatus(footprint), ({ status, paths }) => (
              <p className={status === "deleted" ? "deleted" : "quiet"}>
                {capitalised(status)}:{" "}
                <code>
                  {few(paths, status === "deleted" ? DELETED_FILES_SHOWN : FILES_SHOWN)
                    .map((path) => excerpt(path, 300))
                    .join(", ")}
                </code>
              </p>
            ))}
          </>
        )}
      </Section>
      <Section title="What people decided" of={decisions}>
        {({ kind, step, text, question }) => (
          <>
            <p>
              <b>{DECISIONS[kind]}</b> {step === null ? "every step" : <code>{excerpt(step)}</code>}
            </p>
            {question && <Claim lead="Its agent had asked:" text={question} />}
            {text && <Prose text={text} />}
          </>
        )}
      </Section>
      <Section title="Unproved or doubted" of={unsettled}>
        {(step) => (
          <>
            <Heading step={step.step} title={step.title} note={proofText(step)} />
            {each(few(proofRemarks(step), 20), (remark) => (
              <Prose text={remark} />
            ))}
            {step.claim && <Claim lead={AGENT_SAYS} text={step.claim} />}
          </>
        )}
      </Section>
    </>
  );
}

function Section<Item>(props: {
  title: string;
  note?: string;
  of: Item[];
  children: (item: Item) => ReactNode;
}) {
  if (props.of.length === 0) return null;
  return (
    <section className="panel">
      <header>
        <h2>{props.title}</h2>
        <span className="quiet">{props.note}</span>
      </header>
      <ul className="account">
        {each(props.of, (item) => (
          <li>{props.children(item)}</li>
        ))}
      </ul>
    </section>
  );
}

function Heading({ step, title, note }: { step: string; title: string; note: string | null }) {
  return (
    <p>
      <a href={`#${anchorOf(step)}`}>
        <b>{excerpt(title, 300)}</b>
      </a>{" "}
      <span className="quiet">{note}</span>
    </p>
  );
}

/** An agent's words, set apart from what proctor measured. */
function Claim({ lead, text }: { lead: string; text: string }) {
  return (
    <blockquote>
      <span className="quiet">{lead}</span>
      <Prose text={text} />
    </blockquote>
  );
}
