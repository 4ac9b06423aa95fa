// The deals screen: one principal's conversation with their agent, its questions, and the
// transcript of each deal.
import type { Offers, Principal } from "@proctor/negotiation";
import type { DealAct } from "../../../actions/deal/act.ts";
import { SYNC_EVERY_MS } from "../../../deals/network/memberships.ts";
import {
  concerns,
  type DealNeed,
  type ShownDeal,
  type ShownIntent,
  sideOf,
} from "../../../deals/side.ts";
import { isOver } from "../../../deals/standing.ts";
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
  limitRequest,
  messageRequest,
  nextRequest,
  rejectionRequest,
  type SendAct,
} from "./requests.ts";
import { conversationLines, inDealColour, transcriptLines } from "./text.ts";

const EMPTY = [
  "Nobody has a mandate here yet. A mandate tells your agent what you want, " +
    "and within which limits.",
  "",
  "  proctor deal demo        watch two agents bargain",
  "  proctor deal add FILE    add a mandate",
  "  proctor deal run         let the agents take their turns",
];
/** In a terminal at least this wide, the list is shown beside the text instead of above it. */
const WIDE = 104;

/** What the deals screen needs from the store. Its methods throw a `UserError` when they refuse. */
export interface DealService {
  principals(): Principal[];
  /** Syncs with the hosts on other machines. Resolves to a warning for each that failed. */
  sync(): Promise<string[]>;
  act(principal: string, asked: DealAct): Promise<string>;
}

interface DealListEntry {
  id: string;
  intent: ShownIntent;
  deal?: ShownDeal;
  /** Set on the entry that compares the intent's offers. */
  offers?: Offers;
}

/** The entry that compares an intent's offers, if it has several. */
function comparisonOf(me: Principal, intent: ShownIntent): DealListEntry[] {
  const offers = me.offers(intent.name);
  return offers.offers.length > 1 ? [{ id: `${intent.id} offers`, intent, offers }] : [];
}

const questionsIn = (needs: DealNeed[]) =>
  needs.flatMap((need) => (need.kind === "answer" ? need.questions : []));

export class DealsScreen implements Screen {
  readonly #shell: AppShell;
  readonly #dealService: DealService;
  #me: string | undefined;
  #names: string[] = [];
  #entries: DealListEntry[] = [];
  #needs: DealNeed[] = [];
  #messages = 0;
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
    const { intents = [], deals = [], needs = [], inbox } = me ? sideOf(me) : {};
    this.#needs = needs;
    this.#messages = inbox?.messages.length ?? 0;
    this.#entries = intents.flatMap((intent) => [
      { id: intent.id, intent },
      ...deals
        .filter((deal) => deal.intent === intent.name)
        .map((deal) => ({ id: deal.id, intent, deal })),
      ...(me ? comparisonOf(me, intent) : []),
    ]);
    this.#selection.id ??= needs.find((need) => "deal" in need)?.deal.id;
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
    const questions = questionsIn(this.#needs).length;
    const approvals = this.#needs.filter(({ kind }) => kind === "approval").length;
    const isStuck = this.#needs.some(({ kind }) => kind === "stuck" || kind === "failure");
    const waits = [
      isStuck && paint("red", "your agent needs you"),
      this.#messages > 0 && count(this.#messages, "message"),
      questions > 0 && paint("yellow", count(questions, "question")),
      approvals > 0 && paint("yellow", `${approvals} to approve`),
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
    const send: SendAct = (asked) => this.#dealService.act(me, asked);
    const asked = this.#needsOf(entry).find((need) => need.kind === "answer");
    const next =
      (deal && nextRequest(shell.paint, deal, send)) ??
      (asked && answerRequest(shell.paint, asked, send));
    const respond = () => {
      if (!next) throw new UserError("Nothing here waits for you.");
      shell.ask(next);
    };
    const isLive = deal ? !isOver(deal) : intent.state !== "closed";
    return [
      {
        keys: ["a"],
        hint: next && (next.wants === "text" ? "answer" : next.verb),
        run: respond,
      },
      {
        keys: ["m", "t"],
        hint: "message",
        run: () => shell.ask(messageRequest(intent, deal, send)),
      },
      {
        keys: ["L"],
        hint: isLive && intent.policy === "mandate" && "limit",
        run: () => shell.ask(limitRequest(intent, deal, send)),
      },
      {
        keys: ["x"],
        hint: deal && isLive && "end deal",
        run: () => deal && shell.ask(rejectionRequest(deal, send)),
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

  #needsOf({ intent, deal }: Pick<DealListEntry, "intent" | "deal">): DealNeed[] {
    return this.#needs.filter((need) =>
      deal ? concerns(need, deal) : need.intent === intent.name,
    );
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
            inDealColour(paint, deal, deal.standing.word),
            width,
          );
        const asked = questionsIn(this.#needsOf({ intent })).length;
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
      const needs = this.#needsOf(entry);
      const questions = questionsIn(needs);
      const failures = needs.flatMap((need) => (need.kind === "failure" ? need.failure : []));
      viewer.of = entry;
      if (offers) viewer.lines = offerLines(this.#me ?? "", offers, paint);
      else if (deal)
        viewer.lines = transcriptLines(paint, this.#me ?? "", deal, questions, failures);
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
