// Keeps the reader's place in a log while pages come and go above and below it.
import { useLayoutEffect, useRef } from "react";
import { hasEnd, type LogReader, type LogWindow } from "./reader.ts";

/** Another page is fetched when the reader is within this many screens of the window's edge. */
const SCREENS_AHEAD = 2;
const AT_END_PX = 24;

const pagesIn = (box: HTMLElement) => [...box.querySelectorAll<HTMLElement>("[data-start]")];
const pageAt = (box: HTMLElement, start: number | string) =>
  box.querySelector<HTMLElement>(`[data-start="${start}"]`);

/** `follows` keeps the end in view, for as long as the reader stays there. */
export function usePlace(reader: LogReader, shown: LogWindow, follows: boolean) {
  const { jump, error } = shown;
  const box = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(follows);
  const lastJump = useRef<LogWindow["jump"]>(undefined);
  const lastTop = useRef(0);

  // A scroll's event comes with the next frame, and this render must not undo the scroll meanwhile.
  if (box.current) noteScroll(box.current);

  // The page at the top of the view is measured before this render moves it.
  const top = box.current?.scrollTop ?? 0;
  const anchor =
    box.current &&
    pagesIn(box.current).findLast(({ offsetTop }, index) => index === 0 || offsetTop <= top);
  const anchorTop = anchor?.offsetTop ?? 0;

  useLayoutEffect(() => {
    const view = box.current;
    if (!view) return;
    if (jump && jump !== lastJump.current) {
      isFollowing.current = jump.to === "end";
      const page = pageAt(view, jump.to);
      const target = page?.querySelector("mark") ?? page;
      if (target)
        view.scrollTop =
          jump.to === 0 && target === page ? 0 : target.offsetTop - view.clientHeight / 3;
    } else if (anchor?.isConnected && anchor.offsetTop !== anchorTop) {
      view.scrollTop = top + anchor.offsetTop - anchorTop;
    }
    lastJump.current = jump;
    if (isFollowing.current) view.scrollTop = view.scrollHeight;
    lastTop.current = view.scrollTop;
    if (!error) loadBelow();
  });

  /** Fetches the page that the reader is about to reach. */
  function loadBelow() {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = box.current ?? {};
    const isNear = scrollHeight - scrollTop <= (1 + SCREENS_AHEAD) * clientHeight;
    if (isNear) reader.loadLater(isFollowing.current);
  }

  /** Only the reader's own scrolling starts or stops the following. */
  function noteScroll({ scrollHeight, scrollTop, clientHeight }: HTMLElement) {
    const isAtBottom = scrollHeight - scrollTop - clientHeight < AT_END_PX;
    if (scrollTop !== lastTop.current) isFollowing.current = follows && hasEnd(shown) && isAtBottom;
    lastTop.current = scrollTop;
  }

  function onScroll({ currentTarget: view }: { currentTarget: HTMLElement }) {
    noteScroll(view);
    if (view.scrollTop <= SCREENS_AHEAD * view.clientHeight) reader.loadEarlier();
    loadBelow();
  }

  return { box, onScroll, loadBelow };
}
