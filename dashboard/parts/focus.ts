// Keeps the keyboard's place. An act often removes the control that was pressed, and the browser
// would then start again from the top of the page.

/** Whenever the focused element leaves `root`, gives the focus to what it was in. */
export function keepFocusWithin(root: HTMLElement): () => void {
  let path: HTMLElement[] = [];
  const remember = (event: Event) => {
    path = event.composedPath().filter((node) => node instanceof HTMLElement);
  };
  const observer = new MutationObserver(() => {
    if (path[0]?.isConnected !== false || document.activeElement !== document.body) return;
    const heir = path.find((node) => node.isConnected && node.checkVisibility());
    if (!heir) return;
    if (!heir.hasAttribute("tabindex")) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  });
  root.addEventListener("focusin", remember);
  observer.observe(root, { childList: true, subtree: true });
  return () => {
    root.removeEventListener("focusin", remember);
    observer.disconnect();
  };
}
