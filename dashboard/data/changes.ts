// Listens to the server's event stream. An event only says that something changed, not what, so
// each view fetches its own data again.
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
    // A browser allows only six connections to a host, so a hidden tab gives up its stream.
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
      // EventSource does not say why it failed. Fetching again reveals whether the login has
      // expired.
      signalChange();
      retry = window.setTimeout(connect, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", connect);
  session.subscribe(connect);
  connect();
}
