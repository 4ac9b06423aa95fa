// Draws a run's plan as a graph of groups and steps.

import { memo, useMemo } from "react";
import type { RunDetail } from "../../src/queries/run.ts";
import { count, grouped } from "../../src/text/clip.ts";
import { useKept } from "../data/use-kept.ts";
import { formatSpend } from "../parts/format.tsx";
import { numbered, Panel } from "../parts/layout.tsx";
import { Legend, StatusIcon, tallyOf, type Variant, variantOf, wordFor } from "../parts/status.tsx";
import { to } from "../routes.ts";
import { Edges } from "./edges.tsx";
import { type GroupBox, layoutOf, nodes, type PlanStructure } from "./graph-layout.ts";

type RunStep = RunDetail["steps"][number];

/** A plan with more steps than this shows each as a small tile, until its group is opened. */
const MAX_CARDS = 48;
const MAX_LEVELS_ACROSS = 4;
const MAX_FOUND = 60;

export function Graph({ run }: { run: RunDetail }) {
  const structure = JSON.stringify({
    groups: run.groups,
    barriers: run.barriers,
    steps: run.steps.map(({ id, group, barrier, after }) => ({ id, group, barrier, after })),
  } satisfies PlanStructure);
  const { levels, edges } = useMemo(() => layoutOf(JSON.parse(structure)), [structure]);
  const [opened, setOpened] = useKept<number | null>(`${run.run} group`, null);
  const [query, setQuery] = useKept(`${run.run} search`, "");
  const steps = new Map(run.steps.map((step) => [step.id, step]));
  const isLarge = run.total > MAX_CARDS;
  const isAcross = !isLarge && levels.length > 1 && levels.length <= MAX_LEVELS_ACROSS;

  return (
    <Panel title="Plan" aside={<Legend tally={tallyOf(run)} />}>
      {isLarge && (
        <input
          type="search"
          aria-label="Find steps"
          placeholder="Find steps by name, state or proof"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
      )}
      {query.trim() ? (
        <SearchResults run={run} query={query.trim().toLowerCase()} />
      ) : (
        <div className="canvas" ref={isLarge ? scrollToWork : undefined}>
          <div className={isAcross ? "graph across" : "graph"}>
            <Edges edges={edges} />
            {numbered(levels).map(([place, boxes]) => (
              <div
                key={place}
                className="level"
                data-node={nodes.level(place - 1)}
                style={{ flexGrow: columnsOf(boxes) }}
              >
                {boxes.map((box) => (
                  <Group
                    key={box.group}
                    {...{ box, steps, run: run.run }}
                    isOpen={!isLarge || opened === box.group}
                    toggle={
                      isLarge ? () => setOpened(opened === box.group ? null : box.group) : undefined
                    }
                  />
                ))}
              </div>
            ))}
          </div>
        </div>
      )}
    </Panel>
  );
}

/** Scrolls a large plan to the first group that has work left. */
function scrollToWork(canvas: HTMLElement | null): void {
  const group = canvas
    ?.querySelector(".mark:not(.proved, .unproved, .proving, .skipped)")
    ?.closest(".group");
  if (!canvas || !group) return;
  canvas.scrollTop +=
    group.getBoundingClientRect().top -
    canvas.getBoundingClientRect().top -
    canvas.clientHeight / 3;
}

/** The preferred width of one level of the graph, in cards. */
function columnsOf(boxes: GroupBox[]): number {
  const widest = Math.max(...boxes.flatMap(({ stages }) => stages.map(({ length }) => length)));
  return Math.min(3, Math.ceil(widest / 4));
}

interface GroupProps {
  run: string;
  box: GroupBox;
  steps: Map<string, RunStep>;
  isOpen: boolean;
  toggle?: () => void;
}

function Group({ run, box, steps, isOpen, toggle }: GroupProps) {
  const stepsOf = (ids: string[]) => ids.flatMap((id) => steps.get(id) ?? []);
  const all = stepsOf(box.stages.flat());
  const landed = all.filter(({ state }) => state === "completed").length;
  return (
    <div className={toggle && isOpen ? "group opened" : "group"} data-node={nodes.group(box.group)}>
      <h3>
        {toggle ? (
          <button type="button" aria-expanded={isOpen} onClick={toggle}>
            {box.title}
          </button>
        ) : (
          box.title
        )}
        <span className="quiet">
          {grouped(landed)}/{grouped(all.length)}
        </span>
      </h3>
      {isOpen ? (
        <div className="stages">
          <Edges edges={box.edges} />
          {numbered(box.stages).map(([place, ids]) => (
            <div
              key={place}
              className={ids.length > 1 && box.stages.length > 1 ? "stage framed" : "stage"}
              data-node={nodes.stage(place - 1)}
            >
              {stepsOf(ids).map((step) => (
                <Card key={step.id} {...cardOf(run, step)} />
              ))}
            </div>
          ))}
        </div>
      ) : (
        <div className="tiles">
          {all.map((step) => (
            <Tile
              key={step.id}
              run={run}
              id={step.id}
              title={step.title}
              variant={variantOf(step)}
            />
          ))}
        </div>
      )}
    </div>
  );
}

function SearchResults({ run, query }: { run: RunDetail; query: string }) {
  const found = run.steps.filter((step) =>
    `${step.id} ${step.longTitle ?? step.title} ${wordFor(variantOf(step))}`
      .toLowerCase()
      .includes(query),
  );
  return (
    <>
      <p className="quiet" role="status">
        {count(found.length, "step")} found
        {found.length > MAX_FOUND && `; these are the first ${MAX_FOUND}`}.
      </p>
      <div className="stage found">
        {found.slice(0, MAX_FOUND).map((step) => (
          <Card key={step.id} {...cardOf(run.run, step, true)} />
        ))}
      </div>
    </>
  );
}

interface TileProps {
  run: string;
  id: string;
  title: string;
  variant: Variant;
}

/** A card's props. All are primitives, so that `memo` can skip a step that has not changed. */
function cardOf(run: string, step: RunStep, inFull = false) {
  const { id, longTitle, attempts, review, doubts, flaky, heldUpBy } = step;
  const title = (inFull && longTitle) || step.title;
  // Titles that were cut may be alike, so the id tells them apart.
  const about = [
    (inFull || longTitle) && id,
    heldUpBy && `waits for ${heldUpBy.step}`,
    attempts > 1 && `${attempts} tries`,
    formatSpend(step),
  ]
    .filter(Boolean)
    .join(" · ");
  const flag =
    (step.redoing && "rejected") ||
    (review.length > 0 && "test edit") ||
    (doubts.length > 0 && count(doubts.length, "doubt")) ||
    (flaky.length > 0 ? "flaky" : "");
  return { run, id, title, variant: variantOf(step), about, flag };
}

const Card = memo(
  ({ run, id, title, variant, about, flag }: TileProps & { about: string; flag: string }) => (
    <a
      className={`card ${variant}`}
      href={to.step(run, id)}
      title={`${id}: ${title}`}
      data-node={nodes.step(id)}
    >
      <StatusIcon variant={variant} />
      <span className="name">{title}</span>
      <span className="about">
        <b>{wordFor(variant)}</b> {about && `· ${about}`} {flag && <em>{flag}</em>}
      </span>
    </a>
  ),
);

/** A step drawn as one icon. Tab skips it: keyboard users reach the step by opening its group. */
const Tile = memo(({ run, id, title, variant }: TileProps) => (
  <a href={to.step(run, id)} title={`${title}: ${wordFor(variant)}`} tabIndex={-1}>
    <StatusIcon variant={variant} />
  </a>
));
