// Listens to the server's event stream. An event only says that something changed, not what, so
// each view fetches its own data again.
import { session } from "./session.ts";
import { Signal } from "./signal.ts";

const RETRY_MS = 2000;
/** The server sends a heartbeat every two seconds, so this long a silence means that it is gone. */
const SILENCE_MS = 6000;

export const changes = new Signal(0);
export const connection = new Signal<"connecting" | "live" | "lost">("connecting");

/** When the server was last heard from. */
export const heardAt = new Signal(Date.now());

export const signalChange = () => changes.set(changes.get() + 1);

export function followChanges(): void {
  let source: EventSource | undefined;
  let timer: number | undefined;

  function after(ms: number, then: () => void) {
    clearTimeout(timer);
    timer = window.setTimeout(then, ms);
  }

  // A server that is suspended, or behind a dead link, closes nothing. It only falls silent.
  const expectMore = () => after(SILENCE_MS, lose);

  function lose() {
    source?.close();
    connection.set("lost");
    // EventSource does not say why it failed. Fetching again reveals whether the login has expired.
    signalChange();
    after(RETRY_MS, connect);
  }

  function connect() {
    source?.close();
    clearTimeout(timer);
    // A browser allows only six connections to a host, so a hidden tab gives up its stream.
    if (document.hidden || session.get() !== "in") return;
    source = new EventSource("api/events");
    source.addEventListener("change", signalChange);
    source.addEventListener("heartbeat", () => {
      heardAt.set(Date.now());
      expectMore();
    });
    source.onopen = () => {
      heardAt.set(Date.now());
      connection.set("live");
      signalChange();
    };
    source.onerror = lose;
    expectMore();
  }

  document.addEventListener("visibilitychange", connect);
  session.subscribe(connect);
  connect();
}

/**
 * Calls `send` with a signal that aborts once the connection is lost. A slow request, such as a
 * merge, may take as long as it needs while the server is alive.
 */
export async function whileConnected<T>(send: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const watch = setInterval(() => connection.get() === "lost" && stop.abort(), SILENCE_MS / 2);
  try {
    return await send(stop.signal);
  } finally {
    clearInterval(watch);
  }
}
