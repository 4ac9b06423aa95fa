// A review that has not been sent yet. It is kept in the browser's storage at each key press, so it
// outlasts a reload and is the same in every tab.
import { useSyncExternalStore } from "react";
import type { FileChange } from "../../src/queries/change.ts";
import type { LineComment } from "../../src/rules/comments.ts";
import { notice } from "../data/actions.ts";
import { Signal } from "../data/signal.ts";

export interface DraftComment extends LineComment {
  /** The id of the file's contents, in which `line` is counted. */
  blob: string;
}

interface Contents {
  /** Changes after each send. See `Comments`. */
  id: string;
  summary: string;
  comments: DraftComment[];
  /** The `fileKey` of each file that is marked as read. */
  read: string[];
}

/** A line has at most one comment. */
export const commentKey = ({ blob, side, line, path }: DraftComment) =>
  `${blob} ${side} ${line} ${path}`;

/** Changes with the file's contents, so a file that changes again is unread again. */
export const fileKey = ({ before, after, path }: FileChange) =>
  `${before?.id} ${after?.id} ${path}`;

export const isOn = (file: FileChange, { path, side, blob }: DraftComment) =>
  path === file.path && blob === file[side]?.id;

export const written = ({ comments }: Contents) => comments.filter(({ text }) => text.trim());

export class Draft {
  static readonly #all = new Map<string, Draft>();
  readonly contents: Signal<Contents>;
  /** The key of the comment that is to take the keyboard's focus. */
  readonly wantsFocus = new Signal<string | null>(null);
  readonly #item: string;

  static of(run: string): Draft {
    const draft = Draft.#all.get(run) ?? new Draft(`proctor-review ${run}`);
    Draft.#all.set(run, draft);
    return draft;
  }

  private constructor(item: string) {
    this.#item = item;
    this.contents = new Signal(this.#stored());
    addEventListener("storage", ({ key }) => key === item && this.contents.set(this.#stored()));
  }

  /** Opens the comment at this place, and drops any that were opened and left empty. */
  open(place: Omit<DraftComment, "text">): void {
    const comment = { ...place, text: "" };
    const comments = written(this.contents.get());
    const isNew = !comments.some((other) => commentKey(other) === commentKey(comment));
    this.#save({ comments: isNew ? [...comments, comment] : comments });
    this.wantsFocus.set(commentKey(comment));
  }

  write(key: string, text: string): void {
    const { comments } = this.contents.get();
    this.#save({
      comments: comments.map((one) => (commentKey(one) === key ? { ...one, text } : one)),
    });
  }

  remove(key: string): void {
    this.#save({ comments: this.contents.get().comments.filter((one) => commentKey(one) !== key) });
  }

  summarise(summary: string): void {
    this.#save({ summary });
  }

  markRead(key: string, isRead: boolean): void {
    const others = this.contents.get().read.filter((other) => other !== key);
    this.#save({ read: isRead ? [...others, key] : others });
  }

  /** Forgets what was sent. What has been typed since stays. */
  forget(sent: Contents): void {
    const { summary, comments } = this.contents.get();
    const wasSent = (one: DraftComment) =>
      sent.comments.some(
        (other) => commentKey(other) === commentKey(one) && other.text === one.text,
      );
    this.#save({
      id: crypto.randomUUID(),
      summary: summary === sent.summary ? "" : summary,
      comments: comments.filter((one) => !wasSent(one)),
    });
  }

  #stored(): Contents {
    const empty = { id: crypto.randomUUID(), summary: "", comments: [], read: [] };
    return { ...empty, ...JSON.parse(localStorage.getItem(this.#item) ?? "{}") };
  }

  #save(change: Partial<Contents>): void {
    this.contents.set({ ...this.contents.get(), ...change });
    try {
      localStorage.setItem(this.#item, JSON.stringify(this.contents.get()));
    } catch (error) {
      const text = `The browser cannot keep your comments, so send them before you leave. ${error}`;
      notice.set({ text, failed: true });
    }
  }
}

/** Renders again only when the chosen part changes, so that typing does not redraw every diff. */
export function useDraft<Part extends string | number | boolean>(
  { contents }: Draft,
  choose: (contents: Contents) => Part,
): Part {
  return useSyncExternalStore(contents.subscribe, () => choose(contents.get()));
}

/** The comments that fit. Their texts may be out of date, since typing does not render again. */
export function useComments(draft: Draft, fits: (comment: DraftComment) => boolean) {
  useDraft(draft, ({ comments }) => comments.filter(fits).map(commentKey).join("\n"));
  return draft.contents.get().comments.filter(fits);
}
