import { setMaxListeners } from "node:events";

/** For a signal that any number of checks may listen to while they wait for a slot. Node warns of more than ten. */
export function sharedAbortController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
