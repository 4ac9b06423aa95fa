// Icons, pills and progress bars for states and grades. Each state and grade has its own shape and
// word, so that nothing is told by colour alone.
import type { RunSummary } from "../../src/queries/run.ts";
import type { StepDetail } from "../../src/queries/step.ts";
import { grouped } from "../../src/text/clip.ts";

const TICK = "M5 8.3l2.1 2.1L11 6";

const VARIANTS = {
  checked: {
    word: "checked",
    path: TICK,
    means: "Landed: one of its own checks went from red to green",
  },
  suite: { word: "suite", path: TICK, means: "Landed: it broke no check that already passed" },
  judgment: {
    word: "judgment",
    path: "M4.8 8.8q1.6-3 3.2-.8t3.2-.8",
    means: "Landed, but no check proves it: read the commit",
  },
  working: {
    word: "working",
    path: "M8 4.8V8l2.2 1.4",
    means: "An agent or the checks are at work",
  },
  submitted: { word: "starting", path: "M8 8h.01", means: "Given to an agent" },
  "input-required": {
    word: "needs you",
    path: "M8 4.7v3.8M8 11.2h.01",
    means: "It waits for a person",
  },
  failed: {
    word: "failed",
    path: "M5.7 5.7l4.6 4.6m0-4.6l-4.6 4.6",
    means: "Its work did not land",
  },
  canceled: { word: "canceled", path: "M5.5 10.5l5-5", means: "Canceled by a person" },
  skipped: { word: "skipped", path: "M5.3 8h5.4", means: "Not run, and not verified" },
  pending: { word: "pending", path: "", means: "Not started" },
};

/** How a status is drawn: a step's state or, once the step has landed, its grade. */
export type Variant = keyof typeof VARIANTS;
/** The number of steps with each state or grade. */
export type Tally = Partial<Record<Variant, number>>;

export const wordFor = (variant: Variant) => VARIANTS[variant].word;
export const meaningOf = (variant: Variant) => VARIANTS[variant].means;

export function variantOf({ state, grade }: Pick<StepDetail, "state" | "grade">): Variant {
  return state === "completed" ? (grade ?? "judgment") : state;
}

export const tallyOf = ({ states, grades }: RunSummary): Tally => ({ ...states, ...grades });

const present = (tally: Tally) =>
  (Object.keys(VARIANTS) as Variant[]).filter((variant) => tally[variant]);

export function StatusIcon({ variant }: { variant: Variant }) {
  return (
    <svg className={`mark ${variant}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="6.75" />
      <path d={VARIANTS[variant].path} />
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
  completed: "checked",
  failed: "failed",
  canceled: "canceled",
};

export function RunPill({ run }: { run: Pick<RunSummary, "state" | "resumable" | "replaced"> }) {
  const words = run.resumable ? "ready to resume" : run.state.replace("-", " ");
  return (
    <Pill variant={RUN_VARIANTS[run.state] ?? "input-required"}>
      {run.replaced ? `${words}, replaced` : words}
    </Pill>
  );
}

export function Legend({ tally }: { tally: Tally }) {
  return (
    <ul className="legend">
      {present(tally).map((variant) => (
        <li key={variant} title={meaningOf(variant)}>
          <StatusIcon variant={variant} /> <b>{grouped(tally[variant] ?? 0)}</b> {wordFor(variant)}
        </li>
      ))}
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
