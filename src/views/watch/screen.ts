// The interfaces between the `proctor watch` app and its screens.
import type { Paint } from "../style.ts";
import type { Size, TextLine } from "./layout.ts";

export interface Binding {
  /** The keys that trigger the action. The first is the one shown in the hint. */
  keys: string[];
  /** The label in the line of key hints. Without one, the key still works but is not listed. */
  hint?: string | false;
  run(): unknown;
}

export interface Screen {
  /** The top row: the breadcrumbs at its left, and the status at its right. */
  heading(): [where: string[], status: string];
  /** Reloads the screen's data from the store. Slow reads belong here, not in `rows`. */
  load(): void;
  /**
   * Polls for changes that the store does not announce, such as agents' output. Returns whether the
   * screen needs redrawing.
   */
  follow?(): boolean;
  rows(size: Size): string[];
  bindings(): Binding[];
}

/** Describes a dialog. Its content and target are fixed when it opens, even if the data changes. */
export interface DialogRequest {
  title: string;
  body: TextLine[];
  /**
   * The input to ask for: some text, a `y` (accepted only after the whole body was shown), or none.
   */
  wants: "text" | "yes" | "nothing";
  /** The name of the action that Enter or `y` takes, for the key hints. */
  verb?: string;
  /**
   * Takes the action, and returns a notice or the next dialog. If it throws, the dialog stays open.
   */
  submit?(text: string): Promise<string | DialogRequest> | string | DialogRequest;
}

export interface AppShell {
  paint: Paint;
  open(screen: Screen): void;
  ask(request: DialogRequest): void;
  tell(words: string): void;
  /** Redraws the screen. Call it after loading data in the background. */
  redraw(): void;
}
