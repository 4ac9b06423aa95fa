// The `proctor watch` app: its stack of screens and its event loop. It redraws only after a key
// press, a resize or a change to the data.
import stringWidth from "string-width";
import type { RunService } from "../../actions/run-service.ts";
import { messageOf, UserError } from "../../errors.ts";
import { type Colour, paintFor } from "../style.ts";
import { type DealService, DealsScreen } from "./deals/screen.ts";
import { Dialog } from "./dialog.ts";
import { linesOf } from "./format.ts";
import { help, legend } from "./help.ts";
import { fitToWidth, justify, padRows, type Size, wrap } from "./layout.ts";
import { PlanScreen } from "./plan/screen.ts";
import { RunsScreen } from "./runs.ts";
import type { AppShell, Binding, DialogRequest, Screen } from "./screen.ts";
import { type KeyPress, Terminal } from "./terminal.ts";

const FOLLOW_EVERY_MS = 250;
const NOTICE_ROWS = 4;
const MIN_TERMINAL_SIZE: Size = { width: 24, height: 7 };

export interface InitialView {
  run?: string;
  deals?: { principal?: string };
}

export class App implements AppShell {
  readonly paint = paintFor(process.stdout);
  readonly #runService: RunService;
  readonly #dealService: DealService;
  readonly #screens: Screen[] = [];
  readonly #terminal = new Terminal({
    press: (press) => void this.#attempt(() => this.#press(press)),
    paste: (text) => void this.#attempt(() => this.#dialog?.editor?.paste(text)),
    redraw: () => this.redraw(),
    end: (signal) => this.#leave(signal),
  });
  #dialog: Dialog | undefined;
  #notice: { colour: Colour; words: string } | undefined;
  #frame: NodeJS.Immediate | undefined;
  #isSubmitting = false;
  #isOpen = false;
  #leave: (signal: NodeJS.Signals | null) => void = () => {};
  #fail: (error: unknown) => void = () => {};

  constructor(runService: RunService, dealService: DealService) {
    this.#runService = runService;
    this.#dealService = dealService;
  }

  /**
   * Runs until the user quits, then restores the terminal. Resolves to the signal that ended the
   * app, if any.
   */
  async run({ run, deals }: InitialView): Promise<NodeJS.Signals | null> {
    this.open(new RunsScreen(this, this.#runService));
    if (run !== undefined) this.open(new PlanScreen(this, this.#runService, run));
    if (deals) this.open(new DealsScreen(this, this.#dealService, deals.principal));
    const unwatch = this.#runService.watch(() => this.#attempt(() => this.#screen.load()));
    const timer = setInterval(
      () => this.#guarded(() => this.#screen.follow?.() && this.redraw()),
      FOLLOW_EVERY_MS,
    );
    try {
      return await new Promise((resolve, reject) => {
        [this.#leave, this.#fail, this.#isOpen] = [resolve, reject, true];
        this.#terminal.open();
      });
    } finally {
      this.#isOpen = false;
      unwatch();
      clearInterval(timer);
      clearImmediate(this.#frame);
      this.#terminal.close();
    }
  }

  open(screen: Screen): void {
    screen.load();
    this.#screens.push(screen);
  }

  ask(request: DialogRequest): void {
    this.#dialog ??= new Dialog(request);
  }

  tell(words: string): void {
    this.#notice = { colour: "green", words };
  }

  /** Schedules a redraw. Several calls in the same tick draw one frame. */
  redraw(): void {
    if (!this.#isOpen) return;
    this.#frame ??= setImmediate(() => {
      this.#frame = undefined;
      this.#guarded(() => this.#terminal.draw(this.#rows(this.#terminal.size)));
    });
  }

  get #screen(): Screen {
    return this.#screens.at(-1) as Screen;
  }

  #press(press: KeyPress): unknown {
    if (press.name === "ctrl-c" && !this.#dialog) return this.#leave(null);
    if (this.#isSubmitting) return;
    this.#notice = undefined;
    const name = press.name === "ctrl-c" ? "escape" : press.name;
    const binding = [...this.#bindings(), ...this.#constantBindings()].find(({ keys }) =>
      keys.includes(name),
    );
    return binding ? binding.run() : this.#dialog?.editor?.press(press);
  }

  #bindings(): Binding[] {
    const dialog = this.#dialog;
    const close = () => {
      this.#dialog = undefined;
    };
    if (dialog) return dialog.bindings(() => this.#submit(dialog), close);
    const back = () => this.#screens.length > 1 && this.#screens.pop() && this.#screen.load();
    const isInDeals = this.#screen instanceof DealsScreen;
    return [
      ...this.#screen.bindings(),
      {
        keys: ["escape", "left", "h", "backspace"],
        hint: this.#screens.length > 1 && "back",
        run: back,
      },
      {
        keys: ["d"],
        hint: !isInDeals && "deals",
        run: () => isInDeals || this.open(new DealsScreen(this, this.#dealService)),
      },
    ];
  }

  #constantBindings(): Binding[] {
    if (this.#dialog) return [];
    return [
      { keys: ["?"], hint: "keys", run: () => this.ask(help(this.paint)) },
      { keys: ["q"], hint: "quit", run: () => this.#leave(null) },
    ];
  }

  async #submit({ request, editor }: Dialog): Promise<void> {
    this.#isSubmitting = true;
    try {
      const pending = request.submit?.(editor?.text ?? "") ?? "";
      const outcome = pending instanceof Promise ? await pending : pending;
      this.#dialog = undefined;
      if (typeof outcome === "string") this.tell(outcome);
      else this.ask(outcome);
      this.#screen.load();
    } finally {
      this.#isSubmitting = false;
    }
  }

  /**
   * Runs `work`, and shows a `UserError` as a notice. Any other error ends the app, unless that
   * would lose text that the user has typed.
   */
  async #attempt(work: () => unknown): Promise<void> {
    try {
      this.redraw();
      await work();
    } catch (error) {
      if (!(error instanceof UserError || this.#dialog?.editor)) this.#fail(error);
      this.#notice = { colour: "red", words: messageOf(error) };
    }
    this.redraw();
  }

  #guarded(work: () => unknown): void {
    try {
      work();
    } catch (error) {
      // A `UserError` here means that a step has left the plan. The next `load` will catch up.
      if (!(error instanceof UserError)) this.#fail(error);
    }
  }

  #rows({ width, height }: Size): string[] {
    if (width < MIN_TERMINAL_SIZE.width || height < MIN_TERMINAL_SIZE.height)
      return padRows(wrap("Too small; q quits.", width), height);
    const { paint } = this;
    const [where, status] = this.#screen.heading();
    const breadcrumbs = [paint("cyan", paint("bold", "proctor")), ...where].join(
      paint("dim", " › "),
    );
    const notice = this.#noticeRows({
      width: width - 2,
      height: Math.min(NOTICE_ROWS, height >> 2),
    });
    const room = height - notice.length - 2;
    const dialog = this.#dialog?.rows(paint, { width, height: room }) ?? [];
    const left = room - dialog.length;
    const body = padRows(left >= 3 ? this.#screen.rows({ width, height: left }) : [], left);
    const constant = legend(paint, this.#constantBindings(), width >> 1);
    const keys = legend(paint, this.#bindings(), width - stringWidth(constant) - 4);
    const padded = (row: string) => ` ${fitToWidth(row, width - 2)}`;
    return [
      padded(justify(breadcrumbs, status, width - 2)),
      ...body,
      ...dialog,
      ...notice.map(padded),
      padded(justify(keys, constant, width - 2)),
    ];
  }

  #noticeRows({ width, height }: Size): string[] {
    if (!this.#notice?.words) return [];
    const { colour, words } = this.#notice;
    const lines = linesOf(words).slice(0, height);
    return lines.flatMap((line) => wrap(this.paint(colour, line), width)).slice(0, height);
  }
}
