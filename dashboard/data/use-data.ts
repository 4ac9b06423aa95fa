// The React hook that fetches data from the server and keeps it up to date.
import { useEffect, useState } from "react";
import { request } from "./api.ts";
import { changes } from "./changes.ts";
import { parse } from "./sanitize.ts";

export interface Loaded<T> {
  data?: T;
  error?: string;
}

/** When to fetch again: after each change to the store, each second, or only after a failure. */
type Refresh = "on-change" | "each-second" | "never";

const MIN_DELAY_MS = 200;
/** Once a reply has not changed for this long, it is polled only every `QUIET_EVERY` seconds. */
const QUIET_MS = 10_000;
const QUIET_EVERY = 4;

/**
 * Fetches `url`, and again as `refresh` says. The last good reply is kept while a new request is
 * under way, and if that request fails.
 */
export function useData<T>(
  url: string | null,
  refresh: Refresh = "on-change",
  clean?: (text: string) => string,
): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { url?: string }>({});

  useEffect(() => {
    if (url === null) return;
    const stop = new AbortController();
    let lastBody: string | undefined;
    let changedAt = Date.now();
    let isBusy = false;
    let isStale = false;

    const read = async () => {
      try {
        const body = await request(url, { signal: stop.signal });
        if (body === lastBody || stop.signal.aborted) return;
        setLoaded({ url, data: parse<T>(body, clean) });
        changedAt = Date.now();
        lastBody = body;
      } catch (error) {
        lastBody = undefined;
        const { message } = error as Error;
        if (!stop.signal.aborted)
          setLoaded((last) => ({ ...(last.url === url && last), url, error: message }));
      }
    };

    // Sends one request at a time, and waits longer after a slower one, so that a flood of changes
    // overloads neither the browser nor the server.
    const catchUp = async () => {
      isStale = true;
      if (isBusy) return;
      isBusy = true;
      while (isStale && !stop.signal.aborted) {
        isStale = false;
        const began = performance.now();
        await read();
        await new Promise((resolve) =>
          setTimeout(resolve, Math.max(MIN_DELAY_MS, 3 * (performance.now() - began))),
        );
      }
      isBusy = false;
    };

    void catchUp();
    const unsubscribe = changes.subscribe(
      () => (refresh === "on-change" || lastBody === undefined) && catchUp(),
    );
    let seconds = 0;
    const isDue = () =>
      !document.hidden && (++seconds % QUIET_EVERY === 0 || Date.now() - changedAt < QUIET_MS);
    const poll =
      refresh === "each-second" ? window.setInterval(() => isDue() && catchUp(), 1000) : undefined;
    return () => {
      stop.abort();
      unsubscribe();
      clearInterval(poll);
    };
  }, [url, refresh, clean]);

  return loaded.url === url ? loaded : {};
}
