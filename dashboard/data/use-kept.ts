import { useState } from "react";

const kept = new Map<string, unknown>();

/** As `useState`, but the value is still there, under `key`, after a visit to another page. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => (kept.has(key) ? (kept.get(key) as T) : initial));
  return [
    value,
    (next) => {
      kept.set(key, next);
      setValue(next);
    },
  ];
}
