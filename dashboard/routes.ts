import { useSyncExternalStore } from "react";

const hash = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join("/")}`;

export const to = {
  home: hash(),
  inbox: hash("inbox"),
  run: (run: string) => hash("runs", run),
  step: (run: string, step: string) => hash("runs", run, step),
  deals: (...principalAndDeal: string[]) => hash("deals", ...principalAndDeal),
};

function onNavigation(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useRoute(): string[] {
  const current = useSyncExternalStore(onNavigation, () => location.hash);
  try {
    return current.startsWith("#/")
      ? current.slice(2).split("/").filter(Boolean).map(decodeURIComponent)
      : [];
  } catch {
    return [current];
  }
}
