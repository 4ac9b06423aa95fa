// The server's word that something has changed. It never says what: each view reads its own data again.
import { session } from "./session.ts";
import { Signal } from "./signal.ts";

const RETRY_MS = 2000;

export const changes = new Signal(0);
export const connection = new Signal<"connecting" | "live" | "lost">("connecting");

export const signalChange = () => changes.set(changes.get() + 1);

export function followChanges(): void {
  let source: EventSource | undefined;
  let retry: number | undefined;

  function connect() {
    source?.close();
    clearTimeout(retry);
    // A browser has six connections to a host, which hidden tabs must not use up.
    if (document.hidden || session.get() !== "in") return;
    source = new EventSource("api/events");
    source.addEventListener("change", signalChange);
    source.onopen = () => {
      connection.set("live");
      signalChange();
    };
    source.onerror = () => {
      source?.close();
      connection.set("lost");
      // A stream does not tell why it failed. A read finds out whether the login has lapsed.
      signalChange();
      retry = window.setTimeout(connect, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", connect);
  session.subscribe(connect);
  connect();
}
