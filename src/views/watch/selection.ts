import type { Binding } from "./screen.ts";

/**
 * The selected item of a list, tracked by id. If that item is removed, nothing is selected until
 * the user moves the selection.
 */
export class Selection {
  id: string | undefined;
  #ids: string[] = [];
  #index = 0;
  #top = 0;
  #page = 1;

  update(ids: string[]): void {
    this.#ids = ids;
    this.id ??= ids[0];
  }

  /**
   * Returns the visible rows, scrolling to keep the selection and its neighbours in view. A row
   * without an id is a heading.
   */
  window<Row extends { id?: string }>(rows: Row[], height: number): Row[] {
    const at = rows.findIndex(({ id }) => id !== undefined && id === this.id);
    const margin = height > 2 ? 1 : 0;
    if (at >= 0) this.#top = Math.max(Math.min(this.#top, at - margin), at + margin - height + 1);
    this.#top = Math.max(0, Math.min(this.#top, rows.length - height));
    this.#page = Math.max(1, height - 1);
    return rows.slice(this.#top, this.#top + height);
  }

  /**
   * Selects the next item that `fits`, wrapping around at the end. Returns false if there is none.
   */
  seek(fits: (index: number) => boolean): boolean {
    const from = this.#position();
    const found = this.#ids.map((_, ahead) => (from + ahead + 1) % this.#ids.length).find(fits);
    if (found !== undefined) this.#move(found - from);
    return found !== undefined;
  }

  bindings(): Binding[] {
    return movements((by) => this.#move(by), this.#page);
  }

  #position(): number {
    const found = this.#ids.indexOf(this.id ?? "");
    return found < 0 ? this.#index : found;
  }

  #move(by: number): void {
    this.#index = Math.max(0, Math.min(this.#ids.length - 1, this.#position() + by));
    this.id = this.#ids[this.#index];
  }
}

export function movements(move: (by: number) => void, page: number): Binding[] {
  return [
    { keys: ["up", "k"], run: () => move(-1) },
    { keys: ["down", "j"], run: () => move(1) },
    { keys: ["pageup", "b"], run: () => move(-page) },
    { keys: ["pagedown", "space"], run: () => move(page) },
    { keys: ["home", "g"], run: () => move(-Infinity) },
    { keys: ["end", "G"], run: () => move(Infinity) },
  ];
}
