// The screen of one run: its steps by group, its workers and merge queue, and what waits for the
// user.

import stringWidth from "string-width";
import type { RunService } from "../../../actions/run-service.ts";
import { UserError } from "../../../errors.ts";
import type { Waiting } from "../../../queries/inbox.ts";
import type { RunDetail } from "../../../queries/run.ts";
import { spendText } from "../../style.ts";
import { headline, joinWithDots, label, linesOf, progressBar, tally } from "../format.ts";
import { box, FRAME, inside, justify, type Size, sideBySide } from "../layout.ts";
import type { AppShell, Binding, DialogRequest, Screen } from "../screen.ts";
import { Selection } from "../selection.ts";
import { type RunControls, runBindings, stepBindings } from "../steering.ts";
import { StepScreen } from "../step/screen.ts";
import { outlineOf, outlineRows, type PlanOutline } from "./outline.ts";
import { narrowPanels, type PanelData, widePanels } from "./panels.ts";

/** In a terminal at least this large, the panels are shown beside the steps instead of below. */
const WIDE: Size = { width: 104, height: 18 };
const LAST_OUTPUT_BYTES = 1024;

export class PlanScreen implements Screen {
  readonly #controls: RunControls;
  readonly #selection = new Selection();
  #run!: RunDetail;
  #outline!: PlanOutline;
  #waiting: Waiting[] = [];
  readonly #refusals = new Map<string, string>();
  /** The last line that each step's agent printed, by step id. */
  #lastOutput = new Map<string, { stamp: string; line: string }>();

  constructor(shell: AppShell, runService: RunService, run: string) {
    this.#controls = { shell, runService, run };
  }

  load(): void {
    const { runService, run } = this.#controls;
    this.#run = runService.run(run);
    this.#waiting = this.#run.needs.waiting;
    this.#refusals.clear();
    this.#outline = outlineOf(this.#run);
    this.#selection.id ??= this.#waiting[0]?.step ?? this.#run.workers[0]?.step;
    this.#selection.update(this.#run.steps.map(({ id }) => id));
    this.follow();
  }

  follow(): boolean {
    const { runService, run } = this.#controls;
    const before = this.#lastOutput;
    this.#lastOutput = new Map();
    for (const { step, attempt } of this.#run.workers) {
      // A step that was taken out of the plan may still have an agent at work.
      if (!this.#run.steps.some(({ id }) => id === step)) continue;
      const stamp = runService.outputStamp(run, step, attempt);
      const known = before.get(step);
      const read = () =>
        linesOf(runService.log(run, step, attempt, "output.log", LAST_OUTPUT_BYTES).text).at(-1) ??
        "";
      this.#lastOutput.set(step, known?.stamp === stamp ? known : { stamp, line: read() });
    }
    return [...this.#lastOutput].some(([step, { line }]) => before.get(step)?.line !== line);
  }

  heading(): [string[], string] {
    const { paint } = this.#controls.shell;
    const run = this.#run;
    return [
      [label(run.project), paint("bold", label(run.plan))],
      joinWithDots(paint, [headline(paint, run), spendText(run)]),
    ];
  }

  rows({ width, height }: Size): string[] {
    const { paint } = this.#controls.shell;
    const run = this.#run;
    const counts = tally(paint, run, this.#waiting.length + run.needs.stuck.length);
    const barWidth = Math.min(width >> 1, width - stringWidth(counts) - 3);
    const bar = progressBar(paint, run, Math.max(4, barWidth));
    const progress = height > 4 ? [` ${justify(bar, counts, width - 2)}`] : [];
    const room = height - progress.length;
    const data: PanelData = {
      run,
      waiting: this.#waiting,
      selected: this.#selected(),
      refusal: this.#refusal(),
      lastOutput: (step) => this.#lastOutput.get(step)?.line ?? "",
    };
    if (width >= WIDE.width && room >= WIDE.height) {
      const side = Math.floor(width * 0.41);
      const steps = this.#steps({ width: width - side, height: room });
      return [
        ...progress,
        ...sideBySide(steps, widePanels(paint, data, { width: side, height: room })),
      ];
    }
    const panels = narrowPanels(paint, data, {
      width,
      height: Math.floor((room - FRAME.height) / 3),
    });
    return [...progress, ...this.#steps({ width, height: room - panels.length }), ...panels];
  }

  bindings(): Binding[] {
    const { shell } = this.#controls;
    const step = this.#selected();
    const { steps, waiting, states } = this.#run;
    const needsYou = (at: number) =>
      ["input-required", "failed"].includes(steps[at]?.state ?? "") ||
      Boolean(steps[at]?.review.length || steps[at]?.awaitsProofReview);
    const open = () => step && shell.open(new StepScreen(this.#controls, step.id));
    const next = () => this.#selection.seek(needsYou) || shell.tell("Nothing needs you.");
    const awaited = this.#waiting.find((one) => one.step === step?.id);
    return [
      { keys: ["return", "right", "l"], hint: "open", run: open },
      ...(step ? stepBindings(this.#controls, step, awaited) : []),
      { keys: ["n"], hint: (waiting > 0 || Boolean(states.failed)) && "next for you", run: next },
      { keys: ["/"], run: () => shell.ask(this.#search()) },
      ...runBindings(this.#controls, this.#run.version),
      ...this.#selection.bindings(),
    ];
  }

  #selected() {
    return this.#run.steps.find(({ id }) => id === this.#selection.id);
  }

  #refusal(): string {
    const { runService, run } = this.#controls;
    const step = this.#selected();
    if (step?.state !== "failed") return "";
    const known = this.#refusals.get(step.id) ?? runService.step(run, step.id).output ?? "";
    this.#refusals.set(step.id, known);
    return known;
  }

  #steps(size: Size): string[] {
    const { paint } = this.#controls.shell;
    const { width, height } = inside(size);
    const shown = this.#selection.window(this.#outline.entries, height);
    const marks = { selected: this.#selection.id, waiting: this.#waiting, queue: this.#run.queue };
    const rows = outlineRows(paint, shown, { ...marks, idWidth: this.#outline.idWidth, width });
    const note = paint("dim", label(this.#run.branch));
    return box(paint, { title: paint("bold", "Steps"), note }, rows, size);
  }

  #search(): DialogRequest {
    const submit = (text: string) => {
      const wanted = text.trim().toLowerCase();
      const { steps } = this.#run;
      const isNamed = (at: number) => steps[at]?.id.toLowerCase() === wanted;
      const mentions = (at: number) =>
        `${steps[at]?.id} ${steps[at]?.title}`.toLowerCase().includes(wanted);
      if (this.#selection.seek(isNamed) || this.#selection.seek(mentions)) return "";
      throw new UserError("No step has that in its id or title.");
    };
    return { title: "Find a step", body: [], wants: "text", verb: "find", submit };
  }
}
