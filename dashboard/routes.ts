// The dashboard's routes, which live in the URL's hash.
import { useSyncExternalStore } from "react";

const hash = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** Builds the link to each page. */
export const to = {
  home: hash(),
  inbox: hash("inbox"),
  run: (run: string) => hash("runs", run),
  review: (run: string) => hash("review", run),
  step: (run: string, step: string) => hash("runs", run, step),
  attempt: (run: string, step: string, attempt: number) => hash("runs", run, step, `${attempt}`),
  deals: (...principalAndDeal: string[]) => hash("deals", ...principalAndDeal),
};

function onNavigation(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The segments of the current route. A hash that cannot be decoded matches no page. */
export function useRoute(): string[] {
  const current = useSyncExternalStore(onNavigation, () => location.hash);
  try {
    return current.startsWith("#/")
      ? current.slice(2).split("/").filter(Boolean).map(decodeURIComponent)
      : [];
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return [current];
  }
}
