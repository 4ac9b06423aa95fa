// The screen of one step. It shows one attempt at a time: its live output, diff, checks and prompt.

import { messageOf } from "../../../errors.ts";
import type { Waiting } from "../../../queries/inbox.ts";
import type { AttemptDetail, StepInRun } from "../../../queries/step.ts";
import { proofText } from "../../../rules/proof-summary.ts";
import { stepRemarks } from "../../../rules/wording.ts";
import { count, grouped } from "../../../text/clip.ts";
import { plain } from "../../../text/printable.ts";
import { spendText, stepMark } from "../../style.ts";
import { diffLines, joinWithDots, label, linesOf, remarkText } from "../format.ts";
import { box, inside, justify, type Size, type TextLine } from "../layout.ts";
import { Pager } from "../pager.ts";
import type { Binding, Screen } from "../screen.ts";
import { type RunControls, runBindings, stepBindings } from "../steering.ts";
import { LogLines } from "./log.ts";
import { attemptFacts, checkLines, textLines } from "./text.ts";

const TABS = ["Output", "Diff", "Checks", "Prompt", "Text"] as const;
type Tab = (typeof TABS)[number];

export class StepScreen implements Screen {
  readonly #controls: RunControls;
  readonly #id: string;
  #step!: StepInRun;
  #waiting: Waiting | undefined;
  #tab: Tab = "Output";
  /** The number of the attempt that is shown, or 0 if the step has had none. */
  #number = 0;
  #pager = new Pager({ follows: true });
  #lines: TextLine[] = [];
  /** Identifies the tab, attempt and file version that `#lines` was read from. */
  #source = "";
  /** Set while `#lines` are those of a log. */
  #log: LogLines | undefined;
  #wanted = "";

  constructor(controls: RunControls, id: string) {
    this.#controls = controls;
    this.#id = id;
  }

  load(): void {
    const { runService, run } = this.#controls;
    const wasOnLatest = this.#number === (this.#step?.tries.length ?? 0);
    this.#step = runService.step(run, this.#id);
    this.#waiting = this.#step.needs.waiting[0];
    // Switch to a new attempt only if the user is following live output, not reading something.
    if (this.#number === 0 || (wasOnLatest && this.#isFollowing()))
      this.#number = this.#step.tries.length;
    this.#read();
  }

  follow(): boolean {
    return this.#isFollowing() && this.#attempt()?.endedAt === null && this.#read();
  }

  heading(): [string[], string] {
    const { paint } = this.#controls.shell;
    const { id, state, project, plan } = this.#step;
    const status = joinWithDots(paint, [
      `${stepMark(paint, this.#step)} ${proofText(this.#step) ?? state}`,
      spendText(this.#step),
    ]);
    return [[label(project), label(plan), paint("bold", label(id))], status];
  }

  rows({ width, height }: Size): string[] {
    const { paint } = this.#controls.shell;
    const { title, state, tries } = this.#step;
    const [remark] = stepRemarks(this.#step);
    const attempt = this.#attempt();
    const top = [
      justify(label(title), attempt ? attemptFacts(paint, attempt, tries.length) : "", width - 2),
      ...(remark ? [justify(remarkText(paint, remark), "", width - 2)] : []),
    ].slice(0, Math.max(0, height - 4));
    const size = { width, height: height - top.length };
    const tabs = TABS.map((tab) =>
      tab === this.#tab ? paint("cyan", paint("bold", `[${tab}]`)) : paint("dim", tab),
    );
    const rows = this.#pager.rows(this.#lines, inside(size));
    const isLive =
      this.#tab === "Output" && attempt?.returnedAt === null && /working|submitted/.test(state);
    const live =
      isLive &&
      (this.#pager.isAtEnd ? paint("cyan", "live") : paint("yellow", "paused; G follows"));
    const boxOptions = {
      title: width < 48 ? (tabs[TABS.indexOf(this.#tab)] ?? "") : tabs.join("  "),
      note: joinWithDots(paint, [this.#pager.note && paint("dim", this.#pager.note), live]),
    };
    return [...top.map((row) => ` ${row}`), ...box(paint, boxOptions, rows, size)];
  }

  bindings(): Binding[] {
    const { shell } = this.#controls;
    const { length } = this.#step.tries;
    const turn = (by: number) => () =>
      this.#show(TABS.at((TABS.indexOf(this.#tab) + by) % TABS.length) ?? this.#tab);
    const visit = (number: number) => () =>
      number >= 1 && number <= length && this.#show(this.#tab, number);
    return [
      { keys: ["tab", "right", "l"], hint: "view", run: turn(1) },
      { keys: ["shift-tab"], run: turn(-1) },
      ...TABS.map((tab, at) => ({ keys: [`${at + 1}`], run: () => this.#show(tab) })),
      { keys: ["["], hint: this.#number > 1 && "earlier", run: visit(this.#number - 1) },
      { keys: ["]"], hint: this.#number < length && "later", run: visit(this.#number + 1) },
      ...stepBindings(this.#controls, this.#step, this.#waiting),
      ...runBindings(this.#controls, this.#step.runVersion),
      { keys: ["/"], hint: "search", run: () => this.#askWhatToFind() },
      { keys: ["n"], hint: this.#wanted && "next match", run: () => shell.tell(this.#find(1)) },
      { keys: ["N"], run: () => shell.tell(this.#find(-1)) },
      ...this.#pager.bindings().map(({ keys, run }) => ({
        keys,
        run: () => {
          this.#readWholeLog();
          run();
        },
      })),
    ];
  }

  #askWhatToFind(): void {
    this.#controls.shell.ask({
      title: `Search ${this.#tab}`,
      body: [],
      wants: "text",
      verb: "find",
      submit: (text) => {
        this.#wanted = plain(text).toLowerCase();
        return this.#find(1);
      },
    });
  }

  /** Goes to the next or previous line that holds the wanted text, and says which that is. */
  #find(by: 1 | -1): string {
    if (!this.#wanted) return "";
    this.#readWholeLog();
    const fits = (line: TextLine) =>
      plain(typeof line === "string" ? line : line.text)
        .toLowerCase()
        .includes(this.#wanted);
    const [place, total] = this.#pager.seek(this.#lines, fits, by);
    return total > 0 ? `${grouped(place)} of ${count(total, "line")} that match.` : "No match.";
  }

  #readWholeLog(): void {
    if (!this.#log) return;
    this.#pager.shift(this.#log.readRest());
    this.#lines = this.#log.lines;
  }

  #attempt(): AttemptDetail | undefined {
    return this.#step.tries.find(({ number }) => number === this.#number);
  }

  #isFollowing(): boolean {
    return this.#tab === "Output" && this.#pager.isAtEnd;
  }

  #show(tab: Tab, number = this.#number): void {
    [this.#tab, this.#number, this.#source, this.#log] = [tab, number, "", undefined];
    this.#pager = new Pager({ follows: tab === "Output" });
    this.#read();
  }

  /**
   * Loads the current tab. A log or diff is reread only if it may have changed; returns whether it
   * was.
   */
  #read(): boolean {
    const { shell, runService, run } = this.#controls;
    const { paint } = shell;
    const attempt = this.#attempt();
    const tab = this.#tab;
    if (tab === "Checks" || tab === "Text" || !attempt) {
      const intro = tab === "Text" || attempt ? [] : [paint("dim", "It has not started."), ""];
      const lines =
        tab === "Checks" ? checkLines(paint, this.#step, attempt) : textLines(paint, this.#step);
      this.#lines = [...intro, ...lines];
      return false;
    }
    // While the user has scrolled back, new output is not loaded, so that the text stays still.
    if (tab === "Output" && this.#source && !this.#pager.isAtEnd) return false;
    const at = [run, this.#id, attempt.number] as const;
    const version =
      tab === "Diff" ? `${attempt.returnedAt} ${attempt.endedAt}` : runService.outputStamp(...at);
    const source = `${tab} ${attempt.number} ${version}`;
    if (source === this.#source) return false;
    this.#source = source;
    if (tab === "Diff") void this.#readDiff(attempt, source);
    else {
      const name = tab === "Output" ? "output.log" : "prompt.md";
      this.#log = new LogLines(paint, runService.logFile(...at, name));
      if (tab === "Prompt") this.#log.readRest();
      this.#lines = this.#log.lines;
    }
    return true;
  }

  async #readDiff({ number, returnedAt }: AttemptDetail, source: string): Promise<void> {
    const { shell, runService, run } = this.#controls;
    const none =
      returnedAt === null ? "The diff is taken when the agent ends." : "It changed nothing.";
    this.#lines = [shell.paint("dim", "Reading…")];
    const lines = await runService.diff(run, this.#id, number).then(
      (diff) => (diff.text ? diffLines(shell.paint, diff) : [shell.paint("dim", none)]),
      (error) => linesOf(messageOf(error)),
    );
    if (source === this.#source) this.#lines = lines;
    shell.redraw();
  }
}
