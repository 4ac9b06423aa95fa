// The review's keyboard shortcuts. They move the focus itself, so a screen reader follows them.

const [FILES, NOTES, LINES] = [".changed-file", ".line-note[tabindex]", ".line-number"];
/** How far below the top of the window the sticky bars end. */
const TOP_PX = 48;

export const KEYS: [keys: string, does: string][] = [
  ["j k", "next, previous file"],
  ["n p", "next, previous note"],
  ["↓ ↑", "next, previous line"],
  ["c", "comment"],
  ["r", "mark read"],
];

export function goTo(element: HTMLElement | null | undefined): void {
  if (!element) return;
  element.focus({ preventScroll: true });
  const block = element.matches(LINES) ? "nearest" : element.matches(NOTES) ? "center" : "start";
  element.scrollIntoView({ block });
}

/** The element that has the focus, unless the reader has since scrolled away from it. */
function current(): HTMLElement | null {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement && focused.closest(".review-body"))) return null;
  const { top, bottom } = focused.getBoundingClientRect();
  return bottom > TOP_PX && top < innerHeight ? focused : null;
}

/** The next or previous element that matches, counted from the focus or else from the screen. */
function neighbour(selector: string, by: 1 | -1): HTMLElement | undefined {
  const focused = current();
  // A click anywhere in a file gives it the focus, though its first line may be far above.
  const from = focused && focused.getBoundingClientRect().top >= TOP_PX ? focused : null;
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  const isAfter = (element: HTMLElement) =>
    from
      ? Boolean(from.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING)
      : element.getBoundingClientRect().top >= TOP_PX;
  return by === 1
    ? all.find(isAfter)
    : all.findLast((element) => !isAfter(element) && !element.contains(from));
}

/** Comments on the line that has the focus, on the line of the note that has it, or on the file. */
function comment(focused: HTMLElement, file: HTMLElement): void {
  const row = focused.closest("tr");
  const line = row?.querySelector(LINES) ?? row?.previousElementSibling?.querySelector(LINES);
  ((line as HTMLElement | null) ?? file.querySelector("button"))?.click();
}

function markRead(file: HTMLElement): void {
  const box = file.querySelector("input");
  box?.click();
  const next = box?.checked ? neighbour(FILES, 1) : undefined;
  // The file folds with the next render, which moves all that is below it.
  requestAnimationFrame(() => goTo(next ?? file));
}

function actionFor(key: string): (() => void) | undefined {
  const focused = current();
  const file = focused?.closest<HTMLElement>(FILES);
  const move = (selector: string, by: 1 | -1) => () => goTo(neighbour(selector, by));
  const everywhere = {
    j: move(FILES, 1),
    k: move(FILES, -1),
    n: move(NOTES, 1),
    p: move(NOTES, -1),
  };
  const inFile = focused &&
    file && {
      ArrowDown: move(LINES, 1),
      ArrowUp: move(LINES, -1),
      c: () => comment(focused, file),
      r: () => markRead(file),
    };
  return new Map(Object.entries({ ...everywhere, ...inFile })).get(key);
}

export function onKeyDown(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey, target } = event;
  const isTyping = target instanceof Element && target.closest("textarea, dialog");
  const action = !(ctrlKey || metaKey || altKey || isTyping) && actionFor(key);
  if (!action) return;
  event.preventDefault();
  action();
}
