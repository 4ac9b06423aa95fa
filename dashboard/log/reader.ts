// Holds the pages of a log that are around the reader's place, and fetches more on demand.
import type { LogPage, LogPlace } from "../../src/queries/log.ts";
import { request } from "../data/api.ts";
import { parse } from "../data/sanitize.ts";
import { Signal } from "../data/signal.ts";

/** Pages beyond this many are let go at the far end, so a log of any length stays quick. */
const MAX_PAGES = 8;
/** A reader who follows the log, and has fallen this far behind, is taken to its end. */
const MAX_BYTES_BEHIND = 256 * 1024;

export interface LogWindow {
  /** In order. Two neighbours touch, unless proctor has left out what lay between them. */
  pages: LogPage[];
  /** Set when the window was moved: the position to bring into view, or the log's end. */
  jump?: { to: number | "end" };
  error?: string;
}

export const hasEnd = ({ pages }: LogWindow) => pages.at(-1)?.end === pages.at(-1)?.size;

/** Builds the address of the log's pages, or with `route`, that of its matches or its file. */
export type LogAddress = (route: "" | "/matches" | "/file", query?: object) => string;

type Move = "jump" | "earlier" | "later";

export class LogReader {
  readonly window = new Signal<LogWindow>({ pages: [] });
  readonly #address: LogAddress;
  #queue = Promise.resolve();
  readonly #pending: Move[] = [];
  #mayHaveGrown = false;

  constructor(address: LogAddress) {
    this.#address = address;
  }

  /** Moves the window to a position, with the pages on both sides of it, or to the log's end. */
  jump(to: number | "end"): void {
    this.#change("jump", async () => {
      const page = await this.#fetch(to === "end" ? {} : { from: to });
      const earlier = page.start > 0 ? [await this.#fetch({ before: page.start })] : [];
      return { pages: [...earlier, page], jump: { to: to === "end" ? to : page.start } };
    });
  }

  /** Waits its turn, since a reader who has reached the top cannot scroll to ask again. */
  loadEarlier(): void {
    if (this.#pending.includes("earlier") || !this.window.get().pages[0]?.start) return;
    this.#change("earlier", async ({ pages }) => {
      const before = pages[0]?.start;
      return {
        pages: before ? [await this.#fetch({ before }), ...pages].slice(0, MAX_PAGES) : pages,
      };
    });
  }

  /** Has the next `loadLater` ask the server, even if the window holds the end as it last was. */
  expectGrowth(): void {
    this.#mayHaveGrown = true;
  }

  /** Adds the next page. The last page of a growing log is read again, since it may end midway. */
  loadLater(isFollowing: boolean): void {
    const hasAll = hasEnd(this.window.get()) && !this.#mayHaveGrown;
    if (this.#pending.length > 0 || hasAll) return;
    this.#mayHaveGrown = false;
    this.#change("later", async ({ pages }) => {
      const last = pages.at(-1);
      const from = !last ? 0 : last.end < last.size ? last.end : last.start;
      const page = await this.#fetch({ from });
      const isFarBehind = isFollowing && page.size - page.end > MAX_BYTES_BEHIND;
      if (isFarBehind && !this.#pending.includes("jump")) this.jump("end");
      const kept = pages.filter(({ start }) => start < page.start);
      return { pages: [...kept, page].slice(-MAX_PAGES) };
    });
  }

  async #fetch(place: LogPlace): Promise<LogPage> {
    return parse<LogPage>(await request(this.#address("", place)));
  }

  /** Changes are made one at a time. If one fails, the pages stay as they were. */
  #change(move: Move, next: (current: LogWindow) => Promise<LogWindow>): void {
    this.#pending.push(move);
    this.#queue = this.#queue.then(async () => {
      const { pages, jump } = this.window.get();
      const change = await next({ pages }).catch(({ message }: Error) => ({ error: message }));
      this.#pending.shift();
      this.window.set({ pages, jump, ...change });
    });
  }
}
