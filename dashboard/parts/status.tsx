// Icons, pills and progress bars for steps' states and proof. Each has its own shape and word, so
// that nothing is told by colour alone.

import type { RunSummary } from "../../src/queries/run.ts";
import {
  PROOF_MEANINGS,
  PROOF_WORDS,
  type ProofState,
  proofStateOf,
} from "../../src/rules/proof-summary.ts";
import type { StepStatus } from "../../src/rules/status.ts";
import { type RunStanding, runHeadline, STATE_WORDS } from "../../src/rules/wording.ts";
import { grouped } from "../../src/text/clip.ts";

const TICK = "M5 8.3l2.1 2.1L11 6";

const CROSS = "M5.7 5.7l4.6 4.6m0-4.6l-4.6 4.6";

/** The path of each variant's icon. */
const VARIANTS = {
  proved: TICK,
  unproved: "M4.8 8.8q1.6-3 3.2-.8t3.2-.8",
  proving: "M5.2 8h.01M8 8h.01M10.8 8h.01",
  broken: CROSS,
  passed: TICK,
  approved: TICK,
  working: "M8 4.8V8l2.2 1.4",
  submitted: "M8 8h.01",
  "input-required": "M8 4.7v3.8M8 11.2h.01",
  failed: CROSS,
  canceled: "M5.5 10.5l5-5",
  skipped: "M5.3 8h5.4",
  pending: "",
};

const WORDS: Record<Variant, string> = {
  ...PROOF_WORDS,
  ...STATE_WORDS,
  passed: "passed",
  approved: "approved",
};

/** How a status is drawn: a step's state or, once the step has landed, whether it is proved. */
export type Variant = keyof typeof VARIANTS;
/** The number of steps that are drawn in each way, and of the doubts about them. */
export type Tally = Partial<Record<Variant | "doubts", number>>;

export const wordFor = (variant: Variant) => WORDS[variant];

const meaningOf = (variant: Variant) =>
  variant in PROOF_MEANINGS ? `Landed: ${PROOF_MEANINGS[variant as ProofState]}` : undefined;

export function variantOf(step: StepStatus): Variant {
  return step.state === "completed" ? (proofStateOf(step) ?? "unproved") : step.state;
}

export const tallyOf = ({ states, proofs }: RunSummary): Tally => ({ ...states, ...proofs });

const present = (tally: Tally) =>
  (Object.keys(VARIANTS) as Variant[]).filter((variant) => tally[variant]);

export function StatusIcon({ variant }: { variant: Variant }) {
  return (
    <svg className={`mark ${variant}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="6.75" />
      <path d={VARIANTS[variant]} />
    </svg>
  );
}

export function Pill({
  variant,
  children = wordFor(variant),
}: {
  variant: Variant;
  children?: string;
}) {
  return (
    <span className={`pill ${variant}`}>
      <StatusIcon variant={variant} />
      {children}
    </span>
  );
}

const RUN_VARIANTS: Record<string, Variant> = {
  running: "working",
  completed: "passed",
  failed: "failed",
  canceled: "canceled",
};

export function RunPill({ run }: { run: RunStanding }) {
  const variant = run.replaced ? "skipped" : (RUN_VARIANTS[run.state] ?? "input-required");
  return <Pill variant={variant}>{runHeadline(run).toLowerCase()}</Pill>;
}

export function Legend({ tally }: { tally: Tally }) {
  return (
    <ul className="legend">
      {present(tally).map((variant) => (
        <li key={variant} title={meaningOf(variant)}>
          <StatusIcon variant={variant} /> <b>{grouped(tally[variant] ?? 0)}</b> {wordFor(variant)}
        </li>
      ))}
      {tally.doubts ? (
        <li title="Something in a landed step looks like a shortcut">
          <StatusIcon variant="input-required" /> <b>{grouped(tally.doubts)}</b>{" "}
          {tally.doubts === 1 ? "doubt" : "doubts"}
        </li>
      ) : null}
    </ul>
  );
}

export function Progress({ tally }: { tally: Tally }) {
  return (
    <div className="progress" aria-hidden="true">
      {present(tally).map((variant) => (
        <span key={variant} className={variant} style={{ flexGrow: tally[variant] }} />
      ))}
    </div>
  );
}
