// The screen that lists every run in the store, with its progress and spend.
import type { RunService } from "../../actions/run-service.ts";
import type { RunSummary } from "../../queries/run.ts";
import { count } from "../../text/clip.ts";
import {
  costText,
  formatTime,
  headline,
  joinWithDots,
  label,
  pointer,
  progressBar,
} from "./format.ts";
import { box, fitToWidth, inside, justify, type Size, widest, wrap } from "./layout.ts";
import { PlanScreen } from "./plan/screen.ts";
import type { AppShell, Binding, Screen } from "./screen.ts";
import { Selection } from "./selection.ts";

const EMPTY = [
  "Nothing has been run yet. A run shows here as soon as it starts.",
  "",
  "  proctor init         write a sample plan",
  "  proctor run PLAN     run one; add --detach to keep this terminal free",
];
/** A row narrower than this leaves out the progress bar and the time. */
const FULL_ROW = 72;

export class RunsScreen implements Screen {
  readonly #shell: AppShell;
  readonly #runService: RunService;
  readonly #selection = new Selection();
  #runs: RunSummary[] = [];
  /** By run, how many things need its person. */
  readonly #needs = new Map<string, number>();

  constructor(shell: AppShell, runService: RunService) {
    this.#shell = shell;
    this.#runService = runService;
  }

  load(): void {
    this.#runs = this.#runService.runs();
    const { waiting, stuck } = this.#runService.needs();
    this.#needs.clear();
    for (const { run } of [...waiting, ...stuck])
      this.#needs.set(run, (this.#needs.get(run) ?? 0) + 1);
    this.#selection.update(this.#runs.map(({ run }) => run));
  }

  heading(): [string[], string] {
    const { paint } = this.#shell;
    const up = this.#runs.filter(({ state }) => state === "running").length;
    const costs = this.#runs.flatMap(({ costUsd }) => costUsd ?? []);
    const total = costs.length > 0 && `${costText(costs.reduce((sum, one) => sum + one))} in all`;
    return [["all runs"], joinWithDots(paint, [up > 0 && paint("cyan", `${up} running`), total])];
  }

  rows(size: Size): string[] {
    const { paint } = this.#shell;
    const { width, height } = inside(size);
    const all = this.#runs.map((run) => ({ id: run.run, run }));
    const shown = this.#selection.window(all, height).map(({ run }) => run);
    const rows =
      all.length > 0 ? this.#table(shown, width) : EMPTY.flatMap((line) => wrap(line, width));
    return box(
      paint,
      { title: paint("bold", "Runs"), note: paint("dim", count(all.length, "run")) },
      rows,
      size,
    );
  }

  bindings(): Binding[] {
    const run = this.#runs.find(({ run }) => run === this.#selection.id)?.run;
    const open = () => run && this.#shell.open(new PlanScreen(this.#shell, this.#runService, run));
    return [
      { keys: ["return", "right", "l"], hint: run && "open", run: open },
      ...this.#selection.bindings(),
    ];
  }

  #table(runs: RunSummary[], width: number): string[] {
    const { paint } = this.#shell;
    const isFull = width >= FULL_ROW;
    const cells = runs.map((run) => [
      headline(paint, run),
      isFull ? progressBar(paint, run, Math.floor(width / 8)) : "",
      `${run.states.completed ?? 0}/${run.total}`,
      this.#needs.has(run.run) ? paint("yellow", `? ${this.#needs.get(run.run)}`) : "",
      run.states.failed ? paint("red", `✗ ${run.states.failed}`) : "",
      costText(run.costUsd),
      isFull ? paint("dim", formatTime(run.updatedAt)) : "",
    ]);
    const widthOf = (column: number) =>
      widest(
        cells.map((row) => row[column] ?? ""),
        width,
      );
    const widths = cells[0]?.map((_, column) => widthOf(column)) ?? [];
    return runs.map((run, at) => {
      const isSelected = run.run === this.#selection.id;
      const name = `${label(run.project)}/${label(run.plan)}`;
      const facts = widths
        .map((cellWidth, column) => fitToWidth(cells[at]?.[column] ?? "", cellWidth))
        .filter(Boolean);
      return justify(
        `${pointer(paint, isSelected)} ${isSelected ? paint("bold", name) : name}`,
        facts.join("  "),
        width,
      );
    });
  }
}
