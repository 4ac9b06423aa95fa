// The deals screen: one principal's conversation with their agent, its questions, and the
// transcript of each deal.
import type { DealView, Inbox, IntentView, Offers, Principal } from "@proctor/negotiation";
import { messageOf, UserError } from "../../../errors.ts";
import { count, few } from "../../../text/clip.ts";
import { offerLines } from "../../deals/offers.ts";
import { joinWithDots, label, pointer } from "../format.ts";
import {
  box,
  FRAME,
  inside,
  justify,
  type Size,
  sideBySide,
  type TextLine,
  wrap,
} from "../layout.ts";
import { Pager } from "../pager.ts";
import type { AppShell, Binding, Screen } from "../screen.ts";
import { Selection } from "../selection.ts";
import {
  answerRequest,
  approvalRequest,
  messageRequest,
  type RunAsPrincipal,
  rejectionRequest,
} from "./requests.ts";
import { conversationLines, dealState, transcriptLines } from "./text.ts";

const EMPTY = [
  "Nobody has a mandate here yet. A mandate tells your agent what you want, " +
    "and within which limits.",
  "",
  "  proctor deal demo        watch two agents bargain",
  "  proctor deal add FILE    add a mandate",
  "  proctor deal run         let the agents take their turns",
];
const EMPTY_INBOX: Inbox = { questions: [], messages: [], failures: [], approvals: [], paused: [] };
/** In a terminal at least this wide, the list is shown beside the text instead of above it. */
const WIDE = 104;
const SYNC_EVERY_MS = 5000;

/** What the deals screen needs from the store. Its methods throw a `UserError` when they refuse. */
export interface DealService {
  principals(): Principal[];
  /** Syncs with the hosts on other machines. Resolves to a warning for each that failed. */
  sync(): Promise<string[]>;
  act(principal: string, work: (me: Principal) => string): Promise<string>;
}

interface DealListEntry {
  id: string;
  intent: IntentView;
  deal?: DealView;
  /** Set on the entry that compares the intent's offers. */
  offers?: Offers;
}

/** The entry that compares an intent's offers, if it has several. */
function comparisonOf(me: Principal, intent: IntentView): DealListEntry[] {
  const offers = me.offers(intent.name);
  return offers.offers.length > 1 ? [{ id: `${intent.id} offers`, intent, offers }] : [];
}

export class DealsScreen implements Screen {
  readonly #shell: AppShell;
  readonly #dealService: DealService;
  #me: string | undefined;
  #names: string[] = [];
  #entries: DealListEntry[] = [];
  #inbox: Inbox = EMPTY_INBOX;
  #syncDueAt = 0;
  #faults: string[] = [];
  #selection = new Selection();
  #viewer: { id: string; pager: Pager; of?: DealListEntry; lines: TextLine[] } | undefined;

  constructor(shell: AppShell, dealService: DealService, principal?: string) {
    this.#shell = shell;
    this.#dealService = dealService;
    this.#me = principal;
  }

  load(): void {
    const principals = this.#dealService.principals();
    this.#names = principals.map(({ name }) => name);
    this.#me ??= this.#names[0];
    const me = principals.find(({ name }) => name === this.#me);
    if (!me && this.#names.length > 0)
      throw new UserError(
        `${this.#me} has no mandate here. ` +
          `Say who you are with --as: ${few(this.#names).join(", ")}.`,
      );
    const deals = me?.deals() ?? [];
    this.#inbox = me?.inbox() ?? EMPTY_INBOX;
    this.#entries = (me?.intents() ?? []).flatMap((intent) => [
      { id: intent.id, intent },
      ...deals
        .filter((deal) => deal.intent === intent.name)
        .map((deal) => ({ id: deal.id, intent, deal })),
      ...(me ? comparisonOf(me, intent) : []),
    ]);
    this.#selection.id ??= this.#inbox.approvals[0]?.id;
    this.#selection.update(this.#entries.map(({ id }) => id));
  }

  follow(): boolean {
    if (Date.now() < this.#syncDueAt) return false;
    this.#syncDueAt = Infinity;
    // The result needs no handling here: a sync writes to the store, and that reloads the screen.
    void this.#dealService
      .sync()
      .catch((error) => [messageOf(error)])
      .then((faults) => {
        if (faults.join() !== this.#faults.join()) this.#shell.redraw();
        [this.#faults, this.#syncDueAt] = [faults, Date.now() + SYNC_EVERY_MS];
      });
    return false;
  }

  heading(): [string[], string] {
    const { paint } = this.#shell;
    const { questions, approvals, messages, failures, paused } = this.#inbox;
    const isFailing =
      failures.length > 0 || paused.some((one) => one.blockedBy === "refused-turns");
    const waits = [
      isFailing && paint("red", "your agent needs you"),
      messages.length > 0 && count(messages.length, "message"),
      questions.length > 0 && paint("yellow", count(questions.length, "question")),
      approvals.length > 0 && paint("yellow", `${approvals.length} to approve`),
      ...this.#faults.map((fault) => paint("red", label(fault))),
    ];
    return [
      ["deals", ...(this.#me ? [paint("bold", label(this.#me))] : [])],
      joinWithDots(paint, waits),
    ];
  }

  rows(size: Size): string[] {
    const { paint } = this.#shell;
    const { width, height } = size;
    if (this.#entries.length === 0) {
      const rows = EMPTY.flatMap((line) => wrap(line, inside(size).width));
      return box(paint, { title: paint("bold", "Deals") }, rows, size);
    }
    if (width >= WIDE) {
      const side = Math.floor(width / 3);
      return sideBySide(
        this.#list({ width: side, height }),
        this.#text({ width: width - side, height }),
      );
    }
    const listed = Math.min(this.#entries.length, Math.max(1, height >> 2)) + FRAME.height;
    const list = height >= 8 ? this.#list({ width, height: listed }) : [];
    return [...list, ...this.#text({ width, height: height - list.length })];
  }

  bindings(): Binding[] {
    const next = {
      keys: ["p"],
      hint: this.#names.length > 1 && "principal",
      run: () => this.#nextPrincipal(),
    };
    const isPaging = ({ keys }: Binding) => !keys.includes("up") && !keys.includes("down");
    const paging = this.#viewer?.pager.bindings().filter(isPaging) ?? [];
    return [...this.#actionBindings(), next, ...paging, ...this.#selection.bindings()];
  }

  #actionBindings(): Binding[] {
    const [me, entry] = [this.#me, this.#selected()];
    if (!me || !entry) return [];
    const shell = this.#shell;
    const { intent, deal } = entry;
    const act: RunAsPrincipal = (work) => this.#dealService.act(me, work);
    const questions = this.#questionsOf(intent);
    const toApprove = this.#inbox.approvals.find(({ id }) => id === deal?.id);
    const respond = () => {
      if (toApprove) return shell.ask(approvalRequest(shell.paint, toApprove, act));
      if (questions.length === 0) throw new UserError("Nothing here waits for you.");
      const first = questions.find((one) => deal && one.deal?.id === deal.id) ?? questions[0];
      const batch = questions.filter((one) => one.batch === first?.batch);
      shell.ask(answerRequest(shell.paint, batch, act));
    };
    const canEnd = deal && deal.state !== "declined" && deal.state !== "done";
    return [
      { keys: ["a"], hint: toApprove ? "approve" : questions.length > 0 && "answer", run: respond },
      {
        keys: ["m", "t"],
        hint: "message",
        run: () => shell.ask(messageRequest(me, intent, deal, act)),
      },
      {
        keys: ["x"],
        hint: canEnd && "end deal",
        run: () => deal && shell.ask(rejectionRequest(deal, act)),
      },
    ];
  }

  #nextPrincipal(): void {
    this.#me = this.#names[(this.#names.indexOf(this.#me ?? "") + 1) % this.#names.length];
    this.#selection = new Selection();
    this.load();
  }

  #selected(): DealListEntry | undefined {
    return this.#entries.find(({ id }) => id === this.#selection.id);
  }

  #questionsOf({ name }: IntentView): Inbox["questions"] {
    return this.#inbox.questions.filter(({ intent }) => intent === name);
  }

  #list(size: Size): string[] {
    const { paint } = this.#shell;
    const { width, height } = inside(size);
    const rows = this.#selection
      .window(this.#entries, height)
      .map(({ id, intent, deal, offers }) => {
        const start = pointer(paint, id === this.#selection.id);
        if (offers) return `${start}   compare ${count(offers.offers.length, "offer")}`;
        if (deal)
          return justify(
            `${start}   with ${label(deal.with)}`,
            dealState(paint, this.#me ?? "", deal),
            width,
          );
        const asked = this.#questionsOf(intent).length;
        const status =
          asked > 0 ? paint("yellow", count(asked, "question")) : paint("dim", intent.state);
        return justify(`${start} ${paint("bold", label(intent.name))}`, status, width);
      });
    return box(paint, { title: paint("bold", "Intents and deals") }, rows, size);
  }

  #text(size: Size): string[] {
    const { paint } = this.#shell;
    const entry = this.#selected();
    if (!entry) return box(paint, { title: "" }, [], size);
    const { id, intent, deal, offers } = entry;
    if (this.#viewer?.id !== id)
      this.#viewer = { id, pager: new Pager({ follows: !offers }), lines: [] };
    const viewer = this.#viewer;
    if (viewer.of !== entry) {
      const questions = this.#questionsOf(intent);
      const failures = this.#inbox.failures.filter((one) => one.intent === intent.name);
      viewer.of = entry;
      if (offers) viewer.lines = offerLines(this.#me ?? "", offers, paint);
      else if (deal) viewer.lines = transcriptLines(paint, this.#me ?? "", deal, questions);
      else viewer.lines = conversationLines(paint, intent, questions, failures);
    }
    const rows = viewer.pager.rows(viewer.lines, inside(size));
    const heading = offers ? "Offers, the best first" : "You and your agent";
    const title = paint("bold", deal ? `Deal ${label(deal.id)} with ${label(deal.with)}` : heading);
    return box(
      paint,
      { title, note: viewer.pager.note && paint("dim", `${viewer.pager.note}: PgUp, PgDn`) },
      rows,
      size,
    );
  }
}
