// What a screen is, and what it may ask of the app around it.
import type { Paint } from "../style.ts";
import type { Size, TextLine } from "./layout.ts";

export interface Binding {
  /** The first is the one that the legend names. */
  keys: string[];
  /** Without it, the key works but is left out of the legend. */
  hint?: string | false;
  run(): unknown;
}

export interface Screen {
  /** The two ends of the top row. */
  heading(): [where: string[], status: string];
  /** Reads the store again. Drawing reads nothing that is large. */
  load(): void;
  /** Catches up with what the store does not announce, such as agents' output. True if there is more to show. */
  follow?(): boolean;
  rows(size: Size): string[];
  bindings(): Binding[];
}

/** What it is about is fixed when it opens, whatever changes behind it. */
export interface DialogRequest {
  title: string;
  body: TextLine[];
  /** `text` takes a line of words. `yes` takes a `y`, and only once all of the body has been shown. */
  wants: "text" | "yes" | "nothing";
  /** What Enter or `y` does, for the legend. */
  verb?: string;
  /** Returns what to tell the person, or the next request. If it throws, the request stays open. */
  submit?(text: string): Promise<string | DialogRequest> | string | DialogRequest;
}

export interface AppShell {
  paint: Paint;
  open(screen: Screen): void;
  ask(request: DialogRequest): void;
  tell(words: string): void;
  /** After something has been read in the background. */
  redraw(): void;
}
