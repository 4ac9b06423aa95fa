// One run: its steps by group, with the workers, the merge queue and what waits for the person.

import type { RunService } from "../../../actions/run-service.ts";
import { UserError } from "../../../errors.ts";
import type { Waiting } from "../../../queries/inbox.ts";
import type { RunDetail } from "../../../queries/run.ts";
import { spendText } from "../../style.ts";
import { beside, box, FRAME, inside, type Size, spread } from "../layout.ts";
import type { Binding, Request, Screen, Shell } from "../screen.ts";
import { Selection } from "../selection.ts";
import { type Helm, runBindings, stepBindings } from "../steering.ts";
import { StepScreen } from "../step/screen.ts";
import { dotted, headline, label, linesOf, progressBar, tally } from "../words.ts";
import { type Outline, outlineOf, outlineRows } from "./outline.ts";
import { type Glance, narrowPanels, widePanels } from "./panels.ts";

/** From this size, the panels stand beside the steps. */
const WIDE: Size = { width: 104, height: 18 };
const LAST_WORDS_BYTES = 1024;

export class PlanScreen implements Screen {
  readonly #helm: Helm;
  readonly #selection = new Selection();
  #run!: RunDetail;
  #outline!: Outline;
  #waiting: Waiting[] = [];
  readonly #refusals = new Map<string, string>();
  /** By step: the last line that its agent printed. */
  #lastWords = new Map<string, { stamp: string; line: string }>();

  constructor(shell: Shell, lookout: RunService, run: string) {
    this.#helm = { shell, lookout, run };
  }

  load(): void {
    const { lookout, run } = this.#helm;
    this.#run = lookout.run(run);
    this.#waiting = lookout.waiting().filter((one) => one.run === run);
    this.#refusals.clear();
    this.#outline = outlineOf(this.#run);
    this.#selection.id ??= this.#waiting[0]?.step ?? this.#run.workers[0]?.step;
    this.#selection.update(this.#run.steps.map(({ id }) => id));
    this.follow();
  }

  follow(): boolean {
    const { lookout, run } = this.#helm;
    const before = this.#lastWords;
    this.#lastWords = new Map();
    for (const { step, attempt } of this.#run.workers) {
      // A step that was taken out of the plan may still have an agent at work.
      if (!this.#run.steps.some(({ id }) => id === step)) continue;
      const stamp = lookout.outputStamp(run, step, attempt);
      const known = before.get(step);
      const read = () =>
        linesOf(lookout.log(run, step, attempt, "output.log", LAST_WORDS_BYTES).text).at(-1) ?? "";
      this.#lastWords.set(step, known?.stamp === stamp ? known : { stamp, line: read() });
    }
    return [...this.#lastWords].some(([step, { line }]) => before.get(step)?.line !== line);
  }

  heading(): [string[], string] {
    const { paint } = this.#helm.shell;
    const run = this.#run;
    return [
      [label(run.project), paint("bold", label(run.plan))],
      dotted(paint, [headline(paint, run), spendText(run)]),
    ];
  }

  rows({ width, height }: Size): string[] {
    const { paint } = this.#helm.shell;
    const run = this.#run;
    const bar = progressBar(paint, run, Math.max(4, Math.min(width >> 1, width - 56)));
    const progress = height > 4 ? [` ${spread(bar, tally(paint, run), width - 2)}`] : [];
    const room = height - progress.length;
    const glance: Glance = {
      run,
      waiting: this.#waiting,
      selected: this.#selected(),
      refusal: this.#refusal(),
      lastWords: (step) => this.#lastWords.get(step)?.line ?? "",
    };
    if (width >= WIDE.width && room >= WIDE.height) {
      const side = Math.floor(width * 0.41);
      const steps = this.#steps({ width: width - side, height: room });
      return [
        ...progress,
        ...beside(steps, widePanels(paint, glance, { width: side, height: room })),
      ];
    }
    const panels = narrowPanels(paint, glance, {
      width,
      height: Math.floor((room - FRAME.height) / 3),
    });
    return [...progress, ...this.#steps({ width, height: room - panels.length }), ...panels];
  }

  bindings(): Binding[] {
    const { shell } = this.#helm;
    const step = this.#selected();
    const { steps, waiting, states } = this.#run;
    const needsYou = (at: number) =>
      ["input-required", "failed"].includes(steps[at]?.state ?? "") ||
      Boolean(steps[at]?.review.length);
    const open = () =>
      step && shell.open(new StepScreen(this.#helm, label(this.#run.plan), step.id));
    const next = () => this.#selection.seek(needsYou) || shell.tell("Nothing needs you.");
    const awaited = this.#waiting.find((one) => one.step === step?.id);
    return [
      { keys: ["return", "right", "l"], hint: "open", run: open },
      ...(step ? stepBindings(this.#helm, step, awaited) : []),
      { keys: ["n"], hint: (waiting > 0 || Boolean(states.failed)) && "next for you", run: next },
      { keys: ["/"], run: () => shell.ask(this.#search()) },
      ...runBindings(this.#helm),
      ...this.#selection.bindings(),
    ];
  }

  #selected() {
    return this.#run.steps.find(({ id }) => id === this.#selection.id);
  }

  #refusal(): string {
    const { lookout, run } = this.#helm;
    const step = this.#selected();
    if (step?.state !== "failed") return "";
    const known =
      this.#refusals.get(step.id) ?? lookout.step(run, step.id).tries.at(-1)?.detail ?? "";
    this.#refusals.set(step.id, known);
    return known;
  }

  #steps(size: Size): string[] {
    const { paint } = this.#helm.shell;
    const { width, height } = inside(size);
    const shown = this.#selection.window(this.#outline.entries, height);
    const marks = { selected: this.#selection.id, waiting: this.#waiting, queue: this.#run.queue };
    const rows = outlineRows(paint, shown, { ...marks, idWidth: this.#outline.idWidth, width });
    const grades = Object.entries(this.#run.grades).map(([grade, steps]) => `${steps} ${grade}`);
    const note = paint("dim", [...grades, label(this.#run.branch)].join(" · "));
    return box(paint, { title: paint("bold", "Steps"), note }, rows, size);
  }

  #search(): Request {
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
