import { setMaxListeners } from "node:events";

/**
 * An AbortController that any number of waiting checks may listen to. By default, Node warns of
 * more than ten listeners.
 */
export function sharedAbortController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
