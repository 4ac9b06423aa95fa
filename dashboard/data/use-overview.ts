import { useRef } from "react";
import type { Overview } from "../../src/actions/overview.ts";
import { api } from "./api.ts";
import { Signal, useSignal } from "./signal.ts";
import { type Loaded, useData } from "./use-data.ts";

/** How many runs to list. Each is looked up in git, so older ones wait until they are asked for. */
export const runsWanted = new Signal(25);

/** Fetches the overview if `isWanted`. A list stays on the screen while a longer one is fetched. */
export function useOverview(isWanted: boolean): Loaded<Overview> {
  const runs = useSignal(runsWanted);
  const loaded = useData<Overview>(isWanted ? `${api.overview}?runs=${runs}` : null);
  const last = useRef(loaded.data);
  last.current = isWanted ? (loaded.data ?? last.current) : undefined;
  return { ...loaded, data: last.current };
}
