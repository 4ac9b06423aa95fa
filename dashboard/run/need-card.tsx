// The frame of a card about a run or step, which always says where it is from.
import type { ReactNode } from "react";
import { NEED_WORDS, placeOf } from "../../src/rules/wording.ts";
import { to } from "../routes.ts";

export function kindOf({ kind }: { kind: keyof typeof NEED_WORDS }): string {
  return NEED_WORDS[kind].replace(/^./, (first) => first.toUpperCase());
}

interface NeedCardProps {
  label: string;
  item: { run: string; project: string; plan: string; step: string | null; title: string };
  /** It only informs, and asks for nothing. */
  isSettled?: boolean;
  children: ReactNode;
}

export function NeedCard({ label, item, isSettled, children }: NeedCardProps) {
  const { run, step, title } = item;
  return (
    <article
      className={isSettled ? "panel waiting settled" : "panel waiting"}
      aria-label={`${label}: ${title}`}
    >
      <header>
        <h2>
          <em>{label}</em> <a href={step === null ? to.run(run) : to.step(run, step)}>{title}</a>
        </h2>
        <a className="quiet" href={to.run(run)}>
          {placeOf(item)}
        </a>
      </header>
      {children}
    </article>
  );
}
